#include "tests/durability/witness.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "base/times.h"
#include "storage/invariants.h"

namespace coppice::durability {

void Witness::Produced(const stored::Lease& lease, const v1::ReportResultRequest& report) {
  reported_usd_[lease.problem_id()] += report.usage().cost_usd();
  if (report.has_proposal()) proposals_[lease.problem_id()].insert(report.proposal().content());
}

void Witness::Reported(const stored::Lease& lease, const v1::ReportResultRequest& report,
                       int64_t answer) {
  const auto [first, added] = answers_.emplace(lease.id(), answer);
  Require(Checker::kOnce, first->second == answer, "lease ", lease.id(), " got two answers");
  if (added && report.has_proposal())
    candidates_.push_back({lease.problem_id(), answer, report.proposal().content()});
}

void Witness::Submitted(int64_t problem, const std::string& content, int64_t answer) {
  const auto [first, added] = submitted_.emplace(content, answer);
  Require(Checker::kRequests, first->second == answer, "the request for `", content,
          "` got two answers");
  if (added) candidates_.push_back({problem, answer, content});
}

void Witness::BeforeTransaction() {
  renewed_.clear();
  released_.clear();
  registered_.clear();
}

void Witness::AfterCommit(storage::Reader& reader, bool loaded, absl::Time now) {
  CheckLeases(reader, loaded, now);
  for (const auto& [problem, usd] : billed_) {
    const double budget = reader.GetProgress(problem).summary().budget().cost_usd();
    Require(Checker::kReserved, usd <= budget + 1e-9, "$", usd, " was billed on a budget of $",
            budget);
  }
}

void Witness::CheckLeases(storage::Reader& reader, bool loaded, absl::Time now) {
  const auto was_replaced = [&](const stored::Lease& lease) {
    return std::ranges::any_of(registered_, [&](const v1::WorkerId& id) {
      return id.name() == lease.worker_name() && id.instance() != lease.worker_instance();
    });
  };
  std::map<int64_t, absl::Time> before = std::exchange(expiries_, {});
  std::set<std::string> requests;
  for (const stored::Lease& lease : reader.LiveLeases()) {
    const int64_t id = lease.id();
    const bool fresh = loaded || renewed_.contains(id) || !before.contains(id);
    expiries_[id] = fresh ? now + FromProto(lease.ttl()) : before[id];
    Require(Checker::kLeases, expiries_[id] > now, "lease ", id, " has outlived its term");
    Require(Checker::kLeases, !before.contains(id) || !was_replaced(lease), "lease ", id,
            " has outlived its process");
    Require(Checker::kLeases, requests.insert(lease.request_id()).second,
            "one request holds two leases");
    before.erase(id);
  }
  for (const auto& [id, expiry] : before) {
    const auto lease = reader.FindLease(id);
    if (!lease || lease->state() != stored::LEASE_STATE_LAPSED) continue;
    const bool overdue = lease->has_deadline() && FromProto(lease->deadline()) <= now;
    const bool ran_out = !loaded && expiry <= now && (overdue || !renewed_.contains(id));
    Require(Checker::kLeases, ran_out || overdue || released_.contains(id) || was_replaced(*lease),
            "lease ", id, " was ended within its term");
    Count("leases lost");
  }
}

void Witness::AfterRestart(storage::Reader& reader) {
  for (const int64_t id : granted_)
    Require(Checker::kDurable, reader.FindLease(id).has_value(), "lease ", id, " is gone");
  for (const auto& [id, answer] : answers_) {
    Require(Checker::kDurable,
            reader.FindLease(id).value_or(stored::Lease()).state() == stored::LEASE_STATE_REPORTED,
            "the result of lease ", id, " is gone");
  }
  for (const Acknowledged& each : candidates_) {
    Require(Checker::kDurable, reader.GetContent(each.problem, each.candidate) == each.content, "#",
            each.candidate, " is gone");
  }
  // What a commit that had failed turns out to have done is no lease's early end.
  std::erase_if(expiries_, [&](const auto& entry) {
    return reader.FindLease(entry.first).value_or(stored::Lease()).state() !=
           stored::LEASE_STATE_LIVE;
  });
  const v1::CheckDatabaseResponse found = storage::CheckInvariants(reader);
  for (const std::string& defect : found.defects()) Require(Checker::kSound, false, defect);
}

void Witness::AtEnd(storage::Reader& reader) {
  AfterRestart(reader);
  reader.VisitProgress(0, [&](const stored::Progress& progress) {
    CheckResults(reader, progress);
    CheckEvents(reader, progress);
    return true;
  });
  std::vector<std::string> log;
  Sha256 digest;
  reader.VisitEvents(0, 0, [&](const v1::Event& event) {
    digest.Add(log.emplace_back(event.SerializeAsString()));
    return true;
  });
  Require(Checker::kEvents, log == streamed_, "the stream differs from the log");
  findings.digest = digest.Finish();
}

void Witness::CheckResults(storage::Reader& reader, const stored::Progress& progress) {
  const int64_t problem = progress.problem_id();
  std::set<std::string> contents;
  std::set<int64_t> vetoed;
  reader.VisitEvents(problem, 0, [&](const v1::Event& event) {
    if (event.candidate_settled().status() == v1::CANDIDATE_STATUS_VETOED)
      vetoed.insert(event.candidate_settled().candidate_id());
    return true;
  });
  reader.VisitCandidates(problem, {}, 0, [&](const v1::Candidate& candidate) {
    Count("candidates");
    Require(candidate.origin() == v1::ORIGIN_SUBMITTED ? Checker::kRequests : Checker::kOnce,
            contents.insert(reader.GetContent(problem, candidate.id())).second, "#", candidate.id(),
            " was recorded before");
    // One whose veto is lifted may go through a stage again.
    if (vetoed.contains(candidate.id())) return true;
    std::set<std::pair<int64_t, std::string>> stages;
    for (const v1::Verdict& verdict : reader.GetVerdicts(problem, candidate.id())) {
      Require(Checker::kOnce,
              verdict.kind() != v1::TASK_KIND_VERIFY ||
                  stages.emplace(verdict.verifier_version(), verdict.stage()).second,
              "#", candidate.id(), " has two verdicts of one stage");
    }
    return true;
  });
  for (const std::string& content : proposals_[problem])
    Require(Checker::kPaid, contents.contains(content), "`", content, "` was paid for, and lost");
  const double spent = progress.summary().spent().cost_usd();
  Require(Checker::kPaid, std::abs(spent - reported_usd_[problem]) < 1e-9, "$", spent,
          " is counted, and $", reported_usd_[problem], " was reported");
}

void Witness::CheckEvents(storage::Reader& reader, const stored::Progress& progress) {
  std::map<int64_t, v1::CandidateStatus> told;
  reader.VisitEvents(progress.problem_id(), 0, [&](const v1::Event& event) {
    if (event.has_candidate_added())
      told[event.candidate_added().candidate_id()] = v1::CANDIDATE_STATUS_PENDING;
    if (event.has_candidate_settled())
      told[event.candidate_settled().candidate_id()] = event.candidate_settled().status();
    if (event.has_candidate_amended())
      told[event.candidate_amended().candidate_id()] =
          event.candidate_amended().standing().status();
    if (event.candidate_audited().audit().has_failure())
      told[event.candidate_audited().candidate_id()] = v1::CANDIDATE_STATUS_VETOED;
    return true;
  });
  reader.VisitCandidates(progress.problem_id(), {}, 0, [&](const v1::Candidate& candidate) {
    Require(Checker::kEvents, told[candidate.id()] == candidate.status(),
            "no event tells what became of #", candidate.id());
    return true;
  });
}

}  // namespace coppice::durability

#include "server/rpc/reports.h"

#include <algorithm>
#include <cmath>

#include "base/failure.h"
#include "base/limits.h"
#include "base/problem/cascade.h"
#include "base/text.h"

namespace coppice {
namespace {

constexpr int kMaxQuotations = 16;

bool Has(const google::protobuf::RepeatedField<int64_t>& ids, int64_t id) {
  return std::find(ids.begin(), ids.end(), id) != ids.end();
}

absl::Status CheckProposal(const v1::Expansion& expansion, const v1::Proposal& proposal) {
  RETURN_IF_ERROR(Require(!proposal.has_failure() || ComesFromAnswer(proposal.failure().kind()),
                          "proposal.failure.kind is not one for an answer"));
  for (const int64_t id : proposal.borrowed_ids()) {
    RETURN_IF_ERROR(Require(Has(expansion.inspiration_ids(), id), "proposal.borrowed_ids names ",
                            id, ", which is no inspiration of the brief"));
  }
  const auto& embedding = proposal.embedding();
  RETURN_IF_ERROR(Require(embedding.size() <= kMaxEmbeddingLength &&
                              std::all_of(embedding.begin(), embedding.end(),
                                          [](float value) { return std::isfinite(value); }),
                          "proposal.embedding takes at most ", kMaxEmbeddingLength,
                          " finite numbers"));
  int quotations = 0;
  for (const v1::PromptMessage& message : proposal.transcript().prompt()) {
    for (const v1::PromptSegment& segment : message.segments()) {
      const int64_t id = segment.candidate_id();
      RETURN_IF_ERROR(Require(
          id == 0 || ((Has(expansion.parent_ids(), id) || Has(expansion.inspiration_ids(), id)) &&
                      ++quotations <= kMaxQuotations),
          "proposal.transcript quotes a candidate that is not in the brief, or quotes more than ",
          kMaxQuotations, " times"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Entry> PrepareProposal(Backend& backend, storage::Reader& reader,
                                      const stored::Lease& lease, const v1::Proposal& proposal) {
  const v1::Expansion& expansion = lease.task().expansion();
  RETURN_IF_ERROR(Require(lease.task().role() == v1::ROLE_GENERATE,
                          "the lease asks for a verdict, not a proposal"));
  RETURN_IF_ERROR(CheckProposal(expansion, proposal));
  std::optional<std::string> parent;
  if (!expansion.parent_ids().empty())
    parent = reader.GetContent(lease.problem_id(), expansion.parent_ids(0));
  Entry entry = Screen(backend.plans.Get(reader, lease.problem_id(), lease.revision())->problem,
                       parent, proposal);
  *entry.candidate.mutable_parent_ids() = expansion.parent_ids();
  if (entry.candidate.approach().empty() && parent && !expansion.detour() &&
      expansion.operator_() != v1::OPERATOR_DRAFT)
    entry.candidate.set_approach(
        reader.GetCandidate(lease.problem_id(), expansion.parent_ids(0)).approach());
  for (const int64_t id : proposal.borrowed_ids()) {
    if (!Has(entry.candidate.parent_ids(), id)) entry.candidate.add_parent_ids(id);
  }
  return entry;
}

absl::StatusOr<Finding> PrepareFinding(const stored::Lease& lease, v1::Verdict verdict) {
  RETURN_IF_ERROR(Require(lease.task().role() == v1::ROLE_VERIFY,
                          "the lease asks for a proposal, not a verdict"));
  if (verdict.has_failure()) {
    v1::Failure& failure = *verdict.mutable_failure();
    if (failure.kind() == v1::FAILURE_KIND_UNSPECIFIED) failure.set_kind(v1::FAILURE_KIND_INVALID);
    RETURN_IF_ERROR(
        Require(ComesFromStage(failure.kind()), "verdict.failure.kind is not one for a stage"));
    failure.set_message(HeadAndTail(failure.message(), kMaxMessageBytes));
  }
  if (const auto excess = Oversize(verdict))
    return Error(v1::ERROR_REASON_TOO_LARGE, "the verdict ", *excess);
  verdict.set_feedback(HeadAndTail(verdict.feedback(), kMaxFeedbackBytes));
  v1::Logs logs;
  logs.set_out(HeadAndTail(verdict.logs().out(), kMaxLogBytes / 2));
  logs.set_err(HeadAndTail(verdict.logs().err(), kMaxLogBytes / 2));
  verdict.clear_logs();
  return Finding{std::move(verdict), storage::Pack(logs.SerializeAsString())};
}

absl::Status CheckUsage(const v1::Usage& usage) {
  const auto plausible = [](auto amount) {
    return amount >= 0 && static_cast<double>(amount) <= 1e12;
  };
  return Require(plausible(usage.input_tokens()) && plausible(usage.output_tokens()) &&
                     plausible(usage.cost_usd()),
                 "usage is out of range");
}

}  // namespace

absl::StatusOr<Report> PrepareReport(Backend& backend, const v1::ReportResultRequest& request) {
  RETURN_IF_ERROR(CheckUsage(request.usage()));
  Report report = {.usage = request.usage()};
  RETURN_IF_ERROR(backend.database.Read([&](storage::Reader& reader) -> absl::Status {
    ASSIGN_OR_RETURN(const stored::Lease lease, FindLease(reader, request.lease_token()));
    if (request.has_proposal()) {
      ASSIGN_OR_RETURN(report.result, PrepareProposal(backend, reader, lease, request.proposal()));
    } else if (request.has_verdict()) {
      ASSIGN_OR_RETURN(report.result, PrepareFinding(lease, request.verdict()));
    } else {
      RETURN_IF_ERROR(Require(request.has_fault(), "the report holds no result"));
      report.result.emplace<v1::Fault>(request.fault())
          .set_message(HeadAndTail(request.fault().message(), kMaxMessageBytes));
    }
    return absl::OkStatus();
  }));
  return report;
}

}  // namespace coppice

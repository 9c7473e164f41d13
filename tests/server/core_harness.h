#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/failure.h"
#include "base/problem/defaults.h"
#include "base/times.h"
#include "server/search/core.h"
#include "storage/database.h"
#include "tests/support.h"

namespace coppice {

// The real core on a real file, with a clock that moves only when told.
class CoreTest : public testing::Test {
 protected:
  using MaybeLease = std::optional<stored::Lease>;

  CoreTest() { Restart(); }

  // As after `kill -9`: nothing is flushed, and the workers are forgotten.
  void Restart() {
    core_.reset();
    database_.reset();
    database_ = Must(storage::Database::OpenToWrite(folder_.path() / "test.db"));
    Must(database_->Write([&] { core_ = std::make_unique<Core>(database_->journal(), now_); }));
  }

  template <typename Step>
  auto Do(const Step& step) {
    std::optional<decltype(step())> result;
    Must(database_->Write([&] {
      core_->Advance(now_);
      result = step();
      core_->Expire();
      core_->Flush();
    }));
    return *std::move(result);
  }

  void Wait(absl::Duration time) {
    now_ += time;
    Do([] { return 0; });
  }

  // `settings` is a Problem in text format. Unless it has its own, it gets one stage, one generator
  // and the selector `score`.
  absl::StatusOr<v1::SubmitProblemResponse> TrySubmit(const std::string& settings,
                                                      bool rescore = false) {
    Submission submission = {.problem = Proto<v1::Problem>(settings), .rescore = rescore};
    v1::Problem& problem = submission.problem;
    if (problem.name().empty()) problem.set_name("p");
    if (problem.stages().empty()) problem.add_stages()->set_worker("any");
    if (problem.generators().empty()) problem.add_generators()->set_worker("any");
    if (problem.selection().by().empty()) problem.mutable_selection()->add_by()->mutable_score();
    FillDefaults(problem);
    submission.seeds.emplace_back(EntryFor("x = 0")).candidate.set_origin(v1::ORIGIN_SEED);
    return Do([&] { return core_->Submit(submission); });
  }

  // Submits it, attaches the workers `g` and `v`, and lets the seed pass with a score of 0.
  void Begin(const std::string& settings = "", int slots = 4) {
    Must(TrySubmit(settings));
    Attach(slots);
    while (const MaybeLease lease = TryAcquire("v")) Score(*lease, 0);
  }

  void Attach(int slots = 4) {
    Register("g", v1::ROLE_GENERATE, slots);
    Register("v", v1::ROLE_VERIFY, slots);
  }

  void Register(const std::string& name, v1::Role role, int slots = 1,
                const std::string& instance = "1") {
    auto request = Proto<v1::RegisterWorkerRequest>(
        R"(offer {names: "any" names: "builtin:model"} lease_ttl {seconds: 100})");
    *request.mutable_worker() = IdOf(name, instance);
    request.mutable_offer()->set_role(role);
    request.set_slots(slots);
    Must(Do([&] { return core_->Register(request); }));
  }

  MaybeLease TryAcquire(const std::string& name, const std::string& request_id = "",
                        const std::string& instance = "1") {
    v1::AcquireTaskRequest request;
    *request.mutable_worker() = IdOf(name, instance);
    request.set_request_id(request_id.empty() ? std::to_string(++requests_) : request_id);
    return Must(Do([&] { return core_->Acquire(request, "secret"); }));
  }

  stored::Lease Acquire(const std::string& name) { return TryAcquire(name).value(); }

  // Returns whether the lease is still wanted.
  bool Beat(const stored::Lease& lease) {
    v1::HeartbeatRequest request;
    *request.mutable_worker() = IdOf(lease.worker_name(), "1");
    request.add_lease_tokens(TokenOf(lease));
    return Do([&] { return core_->Heartbeat(request); }).unwanted_tokens().empty();
  }

  int64_t Send(const stored::Lease& lease, const Report& report) {
    return Must(Do([&] { return core_->Record(TokenOf(lease), report); }));
  }

  int64_t Propose(const stored::Lease& lease, const std::string& content, double cost = 0) {
    Entry entry = EntryFor(content);
    *entry.candidate.mutable_parent_ids() = lease.task().expansion().parent_ids();
    v1::Usage usage;
    usage.set_cost_usd(cost);
    usage.set_output_tokens(100);
    return Send(lease, {entry, usage});
  }

  void Judge(const stored::Lease& lease, const std::string& verdict) {
    Send(lease, {Finding{Proto<v1::Verdict>(verdict)}});
  }
  void Score(const stored::Lease& lease, double score) {
    Judge(lease, absl::StrCat(R"(metrics {key: "score" value: )", score, "}"));
  }
  void Break(const stored::Lease& lease, v1::FaultKind kind = v1::FAULT_KIND_TRANSIENT) {
    Send(lease, {MakeFault(kind, "it broke")});
  }

  // One whole turn of the loop.
  void Cycle(double score) {
    Propose(Acquire("g"), absl::StrCat("x = ", ++requests_));
    Score(Acquire("v"), score);
  }

  template <typename Action>
  auto AsOwner(const Action& action) {
    return Do([&] { return std::invoke(action, *Must(core_->Find("p"))); });
  }

  // Answers a comparison.
  void Choose(const stored::Lease& lease, int64_t id, const std::string& criticism = "") {
    Judgement judgement;
    judgement.trial.set_chosen_id(id);
    judgement.trial.set_criticism(criticism);
    Send(lease, {judgement});
  }

  absl::StatusOr<v1::Decision> Decide(const std::string& decision) {
    return AsOwner([&](Search& search) {
      return search.Decide(Proto<v1::Decision>("who: 'owner' " + decision));
    });
  }

  v1::Selection Select(const std::string& settings) {
    auto problem = Proto<v1::Problem>("stages {worker: 'any'} selection {" + settings + "}");
    FillDefaults(problem);
    return Must(AsOwner([&](Search& search) { return search.Select(problem.selection()); }));
  }

  // The latest.
  v1::Selection Selection() {
    v1::Selection latest;
    database_->journal().VisitSelections(1, 0, [&](v1::Selection each) {
      latest = std::move(each);
      return true;
    });
    return latest;
  }

  v1::Summary Summary(const std::string& name = "p") {
    return Published(database_->journal().FindProgress(name).value().summary());
  }
  v1::Candidate Candidate(int64_t id) { return database_->journal().GetCandidate(1, id); }

  static v1::WorkerId IdOf(const std::string& name, const std::string& instance) {
    return Proto<v1::WorkerId>(absl::StrCat("name: '", name, "' instance: '", instance, "'"));
  }

  static Entry EntryFor(const std::string& content) {
    v1::Proposal proposal;
    proposal.set_content(content);
    return Screen(Proto<v1::Problem>("candidate {suffix: '.py'}"), std::nullopt, proposal);
  }

  const TempFolder folder_ = Must(TempFolder::Create());
  absl::Time now_ = absl::FromUnixSeconds(1'800'000'000);
  std::unique_ptr<storage::Database> database_;
  std::unique_ptr<Core> core_;
  int requests_ = 0;
};

}  // namespace coppice

// A search on the daemon's own threads, with no gRPC, so that ThreadSanitizer can judge them.

#include <future>
#include <thread>

#include "base/hash.h"
#include "base/problem/defaults.h"
#include "server/calls/briefs.h"
#include "server/calls/read_pool.h"
#include "server/calls/reports.h"
#include "tests/support.h"

namespace coppice {
namespace {

constexpr int kCandidates = 200;

class ManyThreads : public testing::Test {
 protected:
  ManyThreads() {
    Submission submission = {.problem = Proto<v1::Problem>(R"(
        name: 'p' statement: 'Raise x.' generators {worker: 'any'} stages {worker: 'any'}
        selection {by {score {}}})")};
    submission.problem.mutable_budget()->set_candidates(kCandidates);
    FillDefaults(submission.problem);
    Must(engine_->Call([&](Core& core) { return core.Submit(submission).status(); }));
  }

  // Until the search has finished.
  void Work(v1::Role role) {
    auto registration =
        Proto<v1::RegisterWorkerRequest>("offer {names: 'any'} lease_ttl {seconds: 600}");
    registration.mutable_worker()->set_name(RandomId());
    registration.mutable_offer()->set_role(role);
    Must(engine_->Call([&](Core& core) { return core.Register(registration); }));
    while (Summary().state() != v1::PROBLEM_STATE_FINISHED) {
      Must(backend_.guard.Reload());
      Must(backend_.guard.Admit("", Right::kWork, absl::Now()));
      if (const auto lease = Acquire(registration.worker())) Answer(*lease);
    }
  }

  v1::Summary Summary() {
    v1::Summary summary;
    Read([&](Moment& moment) { summary = Must(moment.reader.RequireProgress("p")).summary(); });
    return summary;
  }

  void Read(const std::function<void(Moment&)>& look) {
    const auto done = std::make_shared<std::promise<absl::Status>>();
    std::future<absl::Status> status = done->get_future();
    pool_.Post({[&](Moment& moment) {
                  look(moment);
                  return absl::OkStatus();
                },
                [done](const absl::Status& outcome) { done->set_value(outcome); }});
    Must(status.get());
  }

 private:
  std::optional<stored::Lease> Acquire(const v1::WorkerId& worker) {
    auto request = Proto<v1::AcquireTaskRequest>("wait {nanos: 50000000}");
    *request.mutable_worker() = worker;
    request.set_request_id(RandomId());
    const auto done = std::make_shared<std::promise<PollResult>>();
    std::future<PollResult> result = done->get_future();
    engine_->Park({engine_->NewPollId(), request,
                   [done](PollResult outcome) { done->set_value(std::move(outcome)); }});
    return Must(result.get());
  }

  // One verdict in three is a failure, so that briefs have lessons to recall.
  void Answer(const stored::Lease& held) {
    v1::Lease lease;
    Read([&](Moment& moment) { lease = DescribeLease(backend_.plans, moment, held); });
    v1::ReportResultRequest request;
    request.set_lease_token(lease.token());
    if (lease.has_brief()) {
      request.mutable_proposal()->set_content(absl::StrCat("x = ", lease.task_id()));
    } else if (++verdicts_ % 3 == 0) {
      *request.mutable_verdict() =
          Proto<v1::Verdict>("failure {kind: FAILURE_KIND_CRASH message: 'KeyError: x'}");
    } else {
      (*request.mutable_verdict()->mutable_metrics())["score"] = static_cast<double>(lease.seed());
    }
    Report report;
    Read([&](Moment& moment) {
      report = Must(PrepareReport(backend_.plans, moment.reader, Caller(), request));
    });
    Must(engine_->Call(
        [&](Core& core) { return core.Record(lease.token(), std::move(report)).status(); }));
  }

  const TempFolder folder_ = Must(TempFolder::Create());
  const std::unique_ptr<storage::Database> database_ =
      Must(storage::Database::OpenToWrite(folder_.path() / "test.db"));
  const std::unique_ptr<Engine> engine_ = Must(Engine::Start(*database_));
  Backend backend_ = {*database_, engine_.get()};
  ReadPool pool_ = {*database_, 4};
  std::atomic<int> verdicts_ = 0;
};

TEST_F(ManyThreads, CarryOutOneSearchAndCountEachResultOnce) {
  {
    std::vector<std::jthread> workers;
    for (int i = 0; i < 8; ++i)
      workers.emplace_back([this, i] { Work(i % 2 == 0 ? v1::ROLE_GENERATE : v1::ROLE_VERIFY); });
  }
  const v1::Counts counts = Summary().counts();
  EXPECT_EQ(counts.generated(), kCandidates);
  EXPECT_EQ(counts.failed(), kCandidates / 3);
  EXPECT_EQ(counts.passed(), kCandidates - kCandidates / 3);
}

}  // namespace
}  // namespace coppice

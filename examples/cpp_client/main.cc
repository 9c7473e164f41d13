// Submits a problem and three candidates, verifies them itself, and prints the results.

#include <coppice/client.h>

#include <cstdlib>
#include <iostream>
#include <string>

namespace {

namespace v1 = coppice::v1;

constexpr char kName[] = "largest-number";

template <typename Response>
Response OrExit(absl::StatusOr<Response> response) {
  if (response.ok()) return *std::move(response);
  std::cerr << v1::ErrorReason_Name(coppice::ReasonOf(response.status())) << ": "
            << response.status().message() << std::endl;
  std::_Exit(1);
}

void Submit(const coppice::SearchClient& owner) {
  v1::SubmitProblemRequest request;
  v1::Problem& problem = *request.mutable_problem();
  problem.set_name(kName);
  problem.set_statement("Write a large number.");
  problem.mutable_candidate()->set_kind(v1::CANDIDATE_KIND_TEXT);
  problem.add_stages()->set_worker("reader");
  OrExit(owner.Send(request));
  for (const char* number : {"3", "41", "7"}) {
    auto candidate = coppice::About<v1::SubmitCandidateRequest>(kName);
    candidate.set_content(number);
    OrExit(owner.Send(candidate));
  }
}

// Until no task is left. A worker that runs for long also sends heartbeats: see docs/workers.md.
void Verify(const coppice::WorkerClient& worker) {
  v1::RegisterWorkerRequest me;
  me.mutable_worker()->set_name("reader");
  me.mutable_worker()->set_instance("1");
  me.mutable_offer()->set_role(v1::ROLE_VERIFY);
  me.mutable_offer()->add_names("reader");
  OrExit(worker.Send(me, {}));
  for (int number = 1;; ++number) {
    v1::AcquireTaskRequest poll;
    *poll.mutable_worker() = me.worker();
    poll.set_request_id(std::to_string(number));
    const v1::AcquireTaskResponse task = OrExit(worker.Send(poll, {}));
    if (!task.has_lease()) return;
    v1::ReportResultRequest report;
    report.set_lease_token(task.lease().token());
    (*report.mutable_verdict()->mutable_metrics())["score"] =
        std::strtod(task.lease().verification().content().c_str(), nullptr);
    OrExit(worker.Send(report, {}));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const auto channel = OrExit(coppice::Channel::Dial(argc > 1 ? argv[1] : coppice::kDefaultAddress,
                                                     coppice::Credentials::FromEnvironment()));
  const coppice::SearchClient owner(channel);
  Submit(owner);
  Verify(coppice::WorkerClient(channel));
  const absl::Status streamed = owner.StreamCandidates(
      coppice::About<v1::StreamCandidatesRequest>(kName), {},
      [](const v1::StreamCandidatesResponse& item) {
        std::cout << "#" << item.candidate().id() << " scored " << item.candidate().score() << "\n";
      });
  const auto now = OrExit(owner.Send(coppice::About<v1::GetSummaryRequest>(kName)));
  std::cout << "#" << now.summary().best().id() << " is the best\n";
  return streamed.ok() ? 0 : 1;
}

#include "tests/bench/crew.h"

#include <grpcpp/alarm.h>
#include <grpcpp/create_channel.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/hash.h"
#include "base/wire/transport.h"
#include "tests/bench/workload.h"

namespace coppice::bench {
namespace {

using Stub = v1::WorkerService::Stub;
// What the queue hands back.
using Sequel = std::function<void()>;

template <typename Response>
Response ResponseOf(std::unique_ptr<grpc::ClientAsyncResponseReader<Response>>);

}  // namespace

template <typename Method, typename Request, typename Then>
void Crew::Call(Worker& worker, Method method, const Request& request, Then then) {
  using Reader = decltype((*worker.stub.*method)(nullptr, request, nullptr));
  struct Exchange {
    grpc::ClientContext context;
    Reader reader;
    decltype(ResponseOf(Reader())) response;
    grpc::Status status;
  };
  const auto call = std::make_shared<Exchange>();
  call->reader = (*worker.stub.*method)(&call->context, request, &queue_);
  ++pending_;
  call->reader->Finish(&call->response, &call->status, new Sequel([this, call, then] {
    if (leaving_) return;
    if (!call->status.ok()) throw std::runtime_error(call->status.error_message());
    then(call->response);
  }));
}

void Crew::After(absl::Duration pause, std::function<void()> then) {
  const auto alarm = std::make_shared<grpc::Alarm>();
  ++pending_;
  alarm->Set(&queue_, absl::ToChronoTime(absl::Now() + pause),
             new Sequel([alarm, then = std::move(then)] { then(); }));
}

void Crew::Step() {
  void* tag = nullptr;
  bool ok = false;
  queue_.Next(&tag, &ok);
  --pending_;
  (*std::unique_ptr<Sequel>(static_cast<Sequel*>(tag)))();
}

Crew::Crew(const std::string& address, const Shape& shape) : shape_(shape) {
  SetUpTransport();
  grpc::ChannelArguments arguments = ClientArguments();
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  for (int i = 0; i < shape.workers; ++i) {
    Worker& worker = workers_.emplace_back(Worker{v1::WorkerService::NewStub(
        grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments))});
    worker.id.set_name(absl::StrCat("worker-", i));
    worker.id.set_instance(RandomId());
    v1::RegisterWorkerRequest request;
    *request.mutable_worker() = worker.id;
    request.mutable_offer()->set_role(i % 2 == 0 ? v1::ROLE_GENERATE : v1::ROLE_VERIFY);
    request.mutable_offer()->add_names(kProblem);
    request.set_slots(shape.slots);
    Call(worker, &Stub::AsyncRegisterWorker, request, [](const auto&) {});
    Step();
  }
  for (Worker& worker : workers_) {
    for (int slot = 0; slot < shape.slots; ++slot) Acquire(worker);
  }
}

Crew::~Crew() {
  leaving_ = true;
  while (pending_ > 0) Step();
  for (Worker& worker : workers_) {
    v1::DeregisterWorkerRequest request;
    *request.mutable_worker() = worker.id;
    Call(worker, &Stub::AsyncDeregisterWorker, request, [](const auto&) {});
  }
  while (pending_ > 0) Step();
}

Crew::Tally Crew::Work(int64_t results) {
  tally_ = {};
  const absl::Time start = absl::Now();
  while (tally_.results < results) Step();
  tally_.time = absl::Now() - start;
  return tally_;
}

v1::AcquireTaskRequest Crew::Poll(const Worker& worker) {
  v1::AcquireTaskRequest request;
  *request.mutable_worker() = worker.id;
  request.set_request_id(absl::StrCat(++polls_));
  request.mutable_wait()->set_nanos(200'000'000);
  return request;
}

void Crew::Acquire(Worker& worker) {
  Call(worker, &Stub::AsyncAcquireTask, Poll(worker),
       [this, &worker](const auto& response) { Take(worker, response.lease()); });
}

void Crew::Take(Worker& worker, const v1::Lease& lease) {
  if (lease.token().empty()) return Acquire(worker);
  if (shape_.task_time == absl::ZeroDuration()) return Report(worker, Answer(lease));
  const absl::Duration time = shape_.task_time * std::uniform_real_distribution(1.0, 2.0)(random_);
  After(time, [this, &worker, time, report = Answer(lease)] {
    tally_.busy += time;
    if (!leaving_) Report(worker, report);
  });
}

void Crew::Report(Worker& worker, v1::ReportResultRequest report) {
  *report.mutable_next() = Poll(worker);
  Call(worker, &Stub::AsyncReportResult, report, [this, &worker](const auto& response) {
    ++tally_.results;
    Take(worker, response.lease());
  });
}

}  // namespace coppice::bench

// The least that a durable gRPC server does: one row for each report, with group commit. It takes
// the arguments of `coppice serve`, and hands out empty briefs, so that a `Crew` can drive it.
#include <grpcpp/grpcpp.h>

#include <iostream>

#include "absl/synchronization/mutex.h"
#include "base/wire/transport.h"
#include "coppice/v1/worker_service.grpc.pb.h"
#include "storage/sqlite.h"

namespace coppice::bench {
namespace {

using grpc::CallbackServerContext;
using grpc::ServerUnaryReactor;

class Floor final : public v1::WorkerService::CallbackService {
 public:
  ServerUnaryReactor* RegisterWorker(CallbackServerContext* context,
                                     const v1::RegisterWorkerRequest* /*request*/,
                                     v1::RegisterWorkerResponse* /*response*/) override {
    return AtOnce(*context);
  }

  ServerUnaryReactor* AcquireTask(CallbackServerContext* context,
                                  const v1::AcquireTaskRequest* /*request*/,
                                  v1::AcquireTaskResponse* response) override {
    Grant(*response->mutable_lease());
    return AtOnce(*context);
  }

  ServerUnaryReactor* ReportResult(CallbackServerContext* context,
                                   const v1::ReportResultRequest* request,
                                   v1::ReportResultResponse* response) override {
    Grant(*response->mutable_lease());
    ServerUnaryReactor* call = context->DefaultReactor();
    const absl::MutexLock lock(&mutex_);
    queue_.emplace_back(request, call);
    queued_.Signal();
    return call;
  }

  void Write(storage::Connection& connection) {
    while (true) {
      std::vector<Waiting> group;
      {
        const absl::MutexLock lock(&mutex_);
        while (queue_.empty()) queued_.Wait(&mutex_);
        group.swap(queue_);
      }
      connection.Run("BEGIN IMMEDIATE");
      for (const auto& [report, call] : group)
        connection.Run("INSERT INTO programs VALUES (?)", report->proposal().content());
      connection.Run("COMMIT");
      for (const auto& [report, call] : group) call->Finish(grpc::Status::OK);
    }
  }

 private:
  using Waiting = std::pair<const v1::ReportResultRequest*, ServerUnaryReactor*>;

  static void Grant(v1::Lease& lease) {
    lease.set_token("1");
    lease.mutable_brief();
  }

  static ServerUnaryReactor* AtOnce(CallbackServerContext& context) {
    ServerUnaryReactor* call = context.DefaultReactor();
    call->Finish(grpc::Status::OK);
    return call;
  }

  absl::Mutex mutex_;
  absl::CondVar queued_;
  std::vector<Waiting> queue_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace
}  // namespace coppice::bench

int main(int argc, char** argv) {
  using coppice::storage::Connection;
  if (argc < 6) return 2;
  try {
    coppice::SetUpTransport();
    Connection connection(argv[3], Connection::Mode::kWrite);
    connection.RunScript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE programs (text)");
    coppice::bench::Floor floor;
    int port = 0;
    const auto server = grpc::ServerBuilder()
                            .AddListeningPort(argv[5], grpc::InsecureServerCredentials(), &port)
                            .RegisterService(&floor)
                            .BuildAndStart();
    std::cerr << "serving " << argv[3] << " on 127.0.0.1:" << port << std::endl;
    floor.Write(connection);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
  }
  return 1;
}

#include "server/rpc/daemon.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include <chrono>
#include <mutex>

#include "base/limits.h"
#include "base/wire/transport.h"
#include "server/rpc/services.h"

namespace coppice {

struct Daemon::Parts {
  std::unique_ptr<storage::Database> database;
  std::unique_ptr<Engine> engine;
  std::unique_ptr<Backend> backend;
  std::vector<std::unique_ptr<grpc::Service>> services;
  std::unique_ptr<grpc::Server> server;
};

Daemon::Daemon() : parts_(std::make_unique<Parts>()) {}

absl::StatusOr<std::unique_ptr<Daemon>> Daemon::Start(const Options& options) {
  SetUpTransport();
  static std::once_flag plugins;
  std::call_once(plugins, [] {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });

  std::unique_ptr<Daemon> daemon(new Daemon());
  Parts& parts = *daemon->parts_;
  ASSIGN_OR_RETURN(parts.database, options.read_only
                                       ? storage::Database::OpenToRead(options.database)
                                       : storage::Database::OpenToWrite(options.database));
  if (!options.read_only) {
    ASSIGN_OR_RETURN(parts.engine, Engine::Start(*parts.database));
  }
  parts.backend = std::make_unique<Backend>(*parts.database, parts.engine.get());
  parts.services.push_back(MakeSearchService(*parts.backend));
  parts.services.push_back(MakeViewService(*parts.backend));
  if (!options.read_only) parts.services.push_back(MakeWorkerService(*parts.backend));

  grpc::ServerBuilder builder;
  for (const auto& service : parts.services) builder.RegisterService(service.get());
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // Or a second daemon would share the port, and get some of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMillis);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kKeepaliveMillis / 4);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  int port = 0;
  if (!options.listen.empty())
    builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &port);
  parts.server = builder.BuildAndStart();
  if (parts.server == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", options.listen,
                     ": the address is in use, or is not one of this machine"));
  }
  for (const char* service :
       {"coppice.v1.SearchService", "coppice.v1.ViewService", "coppice.v1.WorkerService"}) {
    parts.server->GetHealthCheckService()->SetServingStatus(service, true);
  }
  if (!options.listen.empty())
    daemon->address_ = absl::StrCat(options.listen.substr(0, options.listen.rfind(':')), ":", port);
  return daemon;
}

Daemon::~Daemon() {
  if (parts_->server == nullptr) return;
  parts_->server->GetHealthCheckService()->Shutdown();
  // First, because `Shutdown` waits for the polls and streams that this wakes.
  if (parts_->engine != nullptr) parts_->engine->Stop();
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
}

std::shared_ptr<grpc::Channel> Daemon::InProcessChannel() {
  return parts_->server->InProcessChannel(ClientArguments());
}

absl::Status Daemon::Health() {
  return parts_->engine == nullptr ? absl::OkStatus() : parts_->engine->Health();
}

}  // namespace coppice

#include "server/rpc/daemon.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/limits.h"
#include "base/wire/addresses.h"
#include "base/wire/transport.h"
#include "server/calls/lease_call.h"
#include "server/rpc/services.h"

namespace coppice {
namespace {

void SetLimits(grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(2 * kGiB).SetMaxThreads(4096));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 10'000);
  // Or a second daemon would share the port, and get some of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMillis);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kKeepaliveMillis / 4);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsFor(const Exposure& exposure) {
  ASSIGN_OR_RETURN(const Tls tls, ReadTls(exposure.tls));
  if (!exposure.has_tls()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls.authority.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                            : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.authority;
  options.pem_key_cert_pairs.push_back({tls.key, tls.certificate});
  return grpc::SslServerCredentials(options);
}

// gRPC removes whatever socket has the path, even one that another daemon is serving.
absl::Status RequireFreeSocket(absl::string_view path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (path.size() >= sizeof(address.sun_path))
    return absl::InvalidArgumentError("the path of a Unix socket may have 107 bytes");
  const fs::path file = fs::absolute(std::string(path));
  std::error_code error;
  if (!fs::is_directory(file.parent_path(), error))
    return absl::InvalidArgumentError("there is no folder " + file.parent_path().string());
  if (fs::exists(file, error) && !fs::is_socket(file, error))
    return absl::InvalidArgumentError(absl::StrCat(path, " exists, and is no socket"));
  path.copy(address.sun_path, path.size());
  const Fd probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return connect(probe.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0
             ? absl::UnavailableError(absl::StrCat("the socket ", path, " is in use"))
             : absl::OkStatus();
}

}  // namespace

struct Daemon::Parts {
  std::unique_ptr<storage::Database> database;
  std::unique_ptr<Engine> engine;
  std::unique_ptr<Backend> backend;
  std::unique_ptr<ReadPool> readers;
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
  RETURN_IF_ERROR(parts.backend->guard.Reload());
  for (const auto make : {MakeSearchService, MakeViewService, MakeAdminService})
    parts.services.push_back(make(*parts.backend));
  if (!options.read_only) {
    parts.readers = std::make_unique<ReadPool>(
        *parts.database, std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 2, 8));
    parts.services.push_back(MakeWorkerService(*parts.backend, *parts.readers));
  }
  RETURN_IF_ERROR(daemon->Listen(options));
  for (const char* service : {"Search", "View", "Admin", "Worker"})
    parts.server->GetHealthCheckService()->SetServingStatus(
        absl::StrCat("coppice.v1.", service, "Service"), true);
  return daemon;
}

absl::Status Daemon::Listen(const Options& options) {
  grpc::ServerBuilder builder;
  for (const auto& service : parts_->services) builder.RegisterService(service.get());
  SetLimits(builder);
  ASSIGN_OR_RETURN(const auto credentials, CredentialsFor(options.exposure));
  addresses_ = options.listen;
  std::vector<int> ports(addresses_.size());
  for (size_t i = 0; i < addresses_.size(); ++i) {
    RETURN_IF_ERROR(options.exposure.Permit(addresses_[i], HasTokens()));
    if (absl::string_view path = addresses_[i]; absl::ConsumePrefix(&path, kUnixPrefix)) {
      RETURN_IF_ERROR(RequireFreeSocket(path));
      builder.AddListeningPort(addresses_[i], grpc::InsecureServerCredentials());
    } else {
      builder.AddListeningPort(addresses_[i], credentials, &ports[i]);
    }
  }
  // A socket takes its mode as it is made.
  const mode_t usual = umask(0777 & ~kOwnerOnly);
  parts_->server = builder.BuildAndStart();
  umask(usual);
  if (parts_->server == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", absl::StrJoin(addresses_, " and "),
                     ": the address is in use, or is not one of this machine"));
  }
  for (size_t i = 0; i < addresses_.size(); ++i) {
    if (ports[i] != 0)
      addresses_[i] =
          absl::StrCat(addresses_[i].substr(0, addresses_[i].rfind(':')), ":", ports[i]);
  }
  return absl::OkStatus();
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

absl::StatusOr<v1::ReportResultResponse> Daemon::Report(const v1::ReportResultRequest& request,
                                                        absl::Duration timeout) {
  RETURN_IF_ERROR(parts_->backend->Writable());
  return ReportAndWait(*parts_->backend, *parts_->readers, request, timeout);
}

const std::string& Daemon::own_secret() const { return parts_->backend->guard.own_secret(); }

absl::Status Daemon::Authenticate(const std::string& secret) {
  ASSIGN_OR_RETURN(const Caller caller, parts_->backend->guard.Identify(secret));
  return caller.Require(Right::kRead);
}

bool Daemon::HasTokens() { return parts_->backend->guard.HasTokens(); }

absl::Status Daemon::Health() {
  return parts_->engine == nullptr ? absl::OkStatus() : parts_->engine->Health();
}

}  // namespace coppice

#include "base/wire/transport.h"

#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <spdlog/spdlog.h>

#include <mutex>

#include "absl/synchronization/mutex.h"
#include "base/limits.h"
#include "base/secret.h"

namespace coppice {

void SetUpTransport() {
  static std::once_flag once;
  std::call_once(once, [] {
    // Debian builds abseil with its lock-order checker on, which costs more than all our own work.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    gpr_set_log_function([](gpr_log_func_args* line) { spdlog::debug("gRPC: {}", line->message); });
    // Never undone: tearing gRPC down after its last channel takes seconds, and serves no one.
    grpc_init();
  });
}

grpc::ChannelArguments ClientArguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(2 * kMaxRequestBytes);
  // A proxy set for the web would be asked for localhost too.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMillis);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return arguments;
}

void Authorize(grpc::ClientContext& context, const std::string& secret) {
  if (IsSecret(secret)) context.AddMetadata("authorization", "Bearer " + secret);
}

}  // namespace coppice

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/times.h"
#include "base/wire/addresses.h"
#include "server/rpc/services.h"

namespace coppice {

absl::StatusOr<Caller> Admit(Backend& backend, const grpc::ServerContextBase& context,
                             Right right) {
  constexpr absl::string_view kScheme = "Bearer ";
  std::string secret;
  if (const auto found = context.client_metadata().find("authorization");
      found != context.client_metadata().end()) {
    const absl::string_view value(found->second.data(), found->second.size());
    if (absl::StartsWithIgnoreCase(value, kScheme))
      secret = std::string(absl::StripAsciiWhitespace(value.substr(kScheme.size())));
  }
  auto caller = backend.guard.Admit(secret, right, Now());
  // The socket's mode has let only the daemon's own user in.
  if (!caller.ok() && secret.empty() && context.peer().starts_with(kUnixPrefix)) return Caller();
  return caller;
}

}  // namespace coppice

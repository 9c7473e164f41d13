#include "server/rpc/exposure.h"

#include <spdlog/spdlog.h>

#include "absl/strings/str_cat.h"
#include "base/wire/addresses.h"

namespace coppice {

absl::Status Exposure::Permit(const std::string& address, bool has_tokens) const {
  if (!has_tls() && !tls.authority.empty())
    return absl::InvalidArgumentError("--tls-client-ca needs --tls-cert and --tls-key");
  if (IsLocal(address) || (has_tls() && has_tokens)) return absl::OkStatus();
  if (insecure) {
    spdlog::warn("{} is not loopback, and {}", address,
                 has_tokens ? "has no TLS: tokens and problems travel in clear"
                            : "needs no token: whoever can reach it can read every problem, and "
                              "run code on the workers");
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      address, " is not loopback, so it needs ", has_tls() ? "" : "TLS (--tls-cert and --tls-key)",
      has_tls() || has_tokens ? "" : " and ",
      has_tokens ? "" : "a token (coppice token create NAME --role owner --db FILE)",
      ". --insecure listens all the same"));
}

}  // namespace coppice

#include "server/rpc/exposure.h"

#include <spdlog/spdlog.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/wire/addresses.h"

namespace coppice {

absl::Status Exposure::Permit(const std::string& address, bool has_tokens) const {
  if (!has_tls() && !tls.authority.empty())
    return absl::InvalidArgumentError("--tls-client-ca needs --tls-cert and --tls-key");
  if (IsLocal(address)) return absl::OkStatus();
  std::vector<std::string> needs;
  if (!has_tls() && !insecure)
    needs.emplace_back("TLS (--tls-cert and --tls-key; --insecure does without)");
  if (!has_tokens && !no_tokens)
    needs.emplace_back(
        "a token (coppice token create NAME --role owner --db FILE; --no-tokens does without)");
  if (!needs.empty())
    return absl::InvalidArgumentError(
        absl::StrCat(address, " is not loopback, so it needs ", absl::StrJoin(needs, " and ")));
  if (!has_tls()) spdlog::warn("{} has no TLS: tokens and problems travel in clear", address);
  if (!has_tokens)
    spdlog::warn(
        "{} needs no token: whoever can reach it can read every problem, and run code on the "
        "workers",
        address);
  return absl::OkStatus();
}

}  // namespace coppice

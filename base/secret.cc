#include "base/secret.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/limits.h"

namespace coppice {

bool IsSecret(absl::string_view text) {
  return text.size() >= 32 && text.size() <= 200 && std::ranges::all_of(text, [](char sign) {
           return absl::ascii_isalnum(sign) || absl::StrContains("-._~+/=", sign);
         });
}

std::string NewSecret() { return absl::StrCat("coppice_", RandomId(), RandomId()); }

absl::StatusOr<std::string> ReadSecret(const fs::path& path) {
  ASSIGN_OR_RETURN(std::string secret, ReadTextFile(path, kKiB));
  absl::StripAsciiWhitespace(&secret);
  if (IsSecret(secret)) return secret;
  return absl::InvalidArgumentError(
      absl::StrCat(path.string(), " must hold a token's secret alone: ", kSecretRule));
}

}  // namespace coppice

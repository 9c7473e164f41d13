#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "base/files.h"

// The secrets of access tokens.
namespace coppice {

inline constexpr char kSecretRule[] = "32 to 200 letters, digits and signs of -._~+/=";

// By that rule, which also makes it safe in a header.
bool IsSecret(absl::string_view text);
std::string NewSecret();

// Without the white space around it. No error quotes the file's content.
absl::StatusOr<std::string> ReadSecret(const fs::path& path);

}  // namespace coppice

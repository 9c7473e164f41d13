#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace coppice {

// One end's PEM files, or their contents. Each may be empty.
struct Tls {
  // Who must have signed the other end's certificate.
  std::string authority;
  std::string certificate;
  std::string key;
};

// INVALID_ARGUMENT names the file that OpenSSL cannot use, where gRPC would only fail to connect.
absl::StatusOr<Tls> ReadTls(const Tls& paths);

}  // namespace coppice

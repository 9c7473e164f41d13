#pragma once

#include <string>

#include "absl/status/status.h"
#include "base/wire/tls.h"

namespace coppice {

// How a daemon is protected where it listens, over gRPC and over HTTP.
struct Exposure {
  // Paths. With an authority, each caller needs a certificate.
  Tls tls;
  // The operator allows an address beyond this machine without TLS, and without tokens.
  bool insecure = false;
  bool no_tokens = false;

  bool has_tls() const { return !tls.certificate.empty(); }

  // INVALID_ARGUMENT for an address that it must not listen on.
  absl::Status Permit(const std::string& address, bool has_tokens) const;
};

}  // namespace coppice

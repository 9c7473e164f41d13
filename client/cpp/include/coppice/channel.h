#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class Channel;
}

namespace coppice {

inline constexpr char kDefaultAddress[] = "127.0.0.1:7411";

struct Credentials {
  // A token's secret, or a file that holds it. The file goes first.
  std::string token;
  std::string token_file;
  // PEM files. TLS is on when there is an authority. The other two are for a daemon that asks for a
  // certificate.
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  // Allows a token to leave this machine without TLS.
  bool insecure = false;

  // From COPPICE_TOKEN, COPPICE_TOKEN_FILE, COPPICE_TLS_CA and so on.
  static Credentials FromEnvironment();
};

// A way to a daemon. It connects on first use, and again within a second of the daemon's return.
struct Channel {
  std::shared_ptr<grpc::Channel> grpc;
  // For messages. Empty within one process.
  std::string address;
  // Sent with each call, unless it is empty.
  std::string token;

  // To HOST:PORT or unix:PATH. It fails only for credentials that cannot be used.
  static absl::StatusOr<Channel> Dial(const std::string& address,
                                      const Credentials& credentials = {});
};

}  // namespace coppice

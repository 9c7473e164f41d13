#pragma once

#include <memory>
#include <string>

namespace grpc {
class Channel;
}

namespace coppice {

inline constexpr char kDefaultAddress[] = "127.0.0.1:7411";

// A way to a daemon. It connects on first use, and again within a second of the daemon's return.
struct Channel {
  std::shared_ptr<grpc::Channel> grpc;
  // For messages. Empty within one process.
  std::string address;

  static Channel Dial(const std::string& address);
};

}  // namespace coppice

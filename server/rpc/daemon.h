#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/files.h"

namespace grpc {
class Channel;
}

namespace coppice {

// A database behind the gRPC services. Destroying it stops it gracefully: every change that was
// taken in is committed, and waiting calls are told to try again later.
class Daemon {
 public:
  struct Options {
    fs::path database;
    // HOST:PORT, where port 0 picks a free one. Empty: this process alone can call.
    std::string listen;
    // Serves the owners' reads from a file that another process may be writing.
    bool read_only = false;
  };

  static absl::StatusOr<std::unique_ptr<Daemon>> Start(const Options& options);
  ~Daemon();

  std::shared_ptr<grpc::Channel> InProcessChannel();
  // HOST:PORT, with the port that was bound.
  const std::string& address() const { return address_; }
  // Not OK while writes fail.
  absl::Status Health();

 private:
  struct Parts;

  Daemon();

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace coppice

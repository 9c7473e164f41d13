#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/files.h"
#include "coppice/v1/worker_service.pb.h"
#include "server/rpc/exposure.h"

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
    // Each is HOST:PORT, where port 0 picks a free one, or unix:PATH. None: this process alone can
    // call.
    std::vector<std::string> listen;
    Exposure exposure;
    // Serves the owners' reads from a file that another process may be writing.
    bool read_only = false;
  };

  static absl::StatusOr<std::unique_ptr<Daemon>> Start(const Options& options);
  ~Daemon();

  std::shared_ptr<grpc::Channel> InProcessChannel();
  // ReportResult for a worker in this process, at less cost than through that channel. After
  // UNAVAILABLE, try the channel.
  absl::StatusOr<v1::ReportResultResponse> Report(const v1::ReportResultRequest& request,
                                                  absl::Duration timeout);
  // With it, this process has every right.
  const std::string& own_secret() const;
  // BAD_TOKEN for a secret with which no call would be taken, and FORBIDDEN for one that cannot
  // read.
  absl::Status Authenticate(const std::string& secret);
  bool HasTokens();
  // With the ports that were bound.
  const std::vector<std::string>& addresses() const { return addresses_; }
  // Not OK while writes fail.
  absl::Status Health();

 private:
  struct Parts;

  Daemon();
  absl::Status Listen(const Options& options);

  std::unique_ptr<Parts> parts_;
  std::vector<std::string> addresses_;
};

}  // namespace coppice

#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "base/files.h"

namespace coppice::bench {

// `coppice serve`, or the floor, on a free port of loopback. Destroying it is `kill -9`.
class ServerProcess {
 public:
  // Returns once it serves.
  ServerProcess(const fs::path& binary, const fs::path& database);
  ServerProcess(const ServerProcess&) = delete;
  ~ServerProcess();

  const std::string& address() const { return address_; }
  const std::string& http_address() const { return http_address_; }

  // The most that it has held at once.
  double PeakMegabytes() const;
  absl::Duration CpuTime() const;

 private:
  pid_t pid_ = 0;
  std::string address_;
  std::string http_address_;
};

}  // namespace coppice::bench

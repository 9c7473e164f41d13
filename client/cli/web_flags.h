#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "server/rpc/daemon.h"
#include "server/web/web_server.h"

namespace coppice {

// Where a command serves the dashboard, and how it protects every address that it listens on.
class WebFlags {
 public:
  enum class Usual {
    kOff,
    // On a free port of loopback, below a secret path, which keeps the machine's other users out.
    kPrivate
  };

  void Declare(Flags& flags, Usual usual);
  // For a command that can do without it.
  void DeclareOff(Flags& flags);

  // Null if none is wanted.
  absl::StatusOr<std::unique_ptr<WebServer>> Start(Daemon& daemon) const;
  bool has_address() const { return !address_.empty(); }
  const Exposure& exposure() const { return exposure_; }

 private:
  Usual usual_ = Usual::kOff;
  bool off_ = false;
  std::string address_;
  std::vector<std::string> host_names_;
  Exposure exposure_;
};

}  // namespace coppice

#pragma once

#include <string>
#include <vector>

#include "client/cli/command.h"
#include "coppice/channel.h"
#include "server/rpc/daemon.h"

namespace coppice {

// Which daemon to call, and as whom. Each flag's default is a variable.
class ServerFlags {
 public:
  void Declare(Flags& flags);
  absl::StatusOr<Channel> Dial() const;

  std::string address() const;
  bool has_address() const { return !address_.empty(); }
  // For a command that another process is to run, from any folder. They hold no secret.
  std::vector<std::string> Words() const;
  std::vector<fs::path> SecretFiles() const;

 private:
  std::string address_;
  Credentials credentials_ = Credentials::FromEnvironment();
};

// To a daemon in this process, with every right.
inline Channel OwnChannel(Daemon& daemon) {
  return {daemon.InProcessChannel(), "", daemon.own_secret()};
}

}  // namespace coppice

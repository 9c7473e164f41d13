#pragma once

#include <memory>
#include <string>

#include "client/cli/server_flags.h"
#include "coppice/search_client.h"
#include "server/rpc/daemon.h"

namespace coppice {

// A daemon, or a database file served from within this process.
struct Session {
  std::unique_ptr<Daemon> own_daemon;
  Channel channel;
  SearchClient client;
  // Empty unless the command is about one problem.
  std::string problem;
  // With `own_daemon`.
  fs::path database;
};

// The flags that say where a command looks, and at which problem.
class Target {
 public:
  enum class Access {
    kRead,
    kWrite,
    // Also makes a database that is missing.
    kCreate
  };

  void DeclarePlace(Flags& flags);
  // `DeclarePlace`, and an optional NAME.
  void Declare(Flags& flags);

  absl::StatusOr<Session> Connect(Access access = Access::kRead) const;
  // Also finds the problem. It needs no name where there is only one.
  absl::StatusOr<Session> Open(Access access = Access::kRead) const;

  // For a command with one more positional argument: a lone one is that, and no NAME.
  void ShiftTo(std::string& argument) {
    if (argument.empty()) argument = std::exchange(name, "");
  }
  bool IsGiven() const { return server_.has_address() || !database_.empty(); }
  void UseDatabase(const std::string& path) { database_ = path; }

  std::string name;

 private:
  ServerFlags server_;
  std::string database_;
};

// `17` or `#17`.
absl::StatusOr<int64_t> ParseCandidateId(const std::string& word);
// `--who`.
struct WhoFlag {
  std::string name;

  void Declare(Flags& flags);
};

}  // namespace coppice

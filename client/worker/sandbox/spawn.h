#pragma once

#include <sys/types.h>

#include <array>
#include "client/worker/sandbox/process.h"

namespace coppice {

struct Child {
  pid_t pid = 0;
  // The ends to read from.
  Fd out;
  Fd err;
  Fd status;
};

// Returns the end to write to.
absl::StatusOr<Fd> OpenPipe(Fd& read_end);
// Sends a message with those descriptors.
absl::Status SendWithFds(const Fd& socket, absl::string_view message,
                         const std::array<int, 3>& fds);

// Starts a process in a session of its own, with default signals and no descriptor of
// ours. The caller must wait for it, and on this thread: its death is tied to the thread's.
absl::StatusOr<Child> Spawn(const Launch& launch);

}  // namespace coppice

#pragma once

#include "absl/status/status.h"

namespace coppice {

// Has seccomp refuse, for good, the calls that would reach past Landlock: sockets, other kinds of
// IPC, namespaces, and the kernel's larger back doors.
absl::Status RestrictSystemCalls(bool network);

}  // namespace coppice

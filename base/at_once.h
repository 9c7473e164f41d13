#pragma once

#include <functional>

#include "absl/status/status.h"

namespace coppice {

// For work that mostly waits, as for a disk to sync: calls `work` with each index below `count`,
// several at a time. None starts after the first error, which is returned.
absl::Status ForEachAtOnce(int count, const std::function<absl::Status(int)>& work);

}  // namespace coppice

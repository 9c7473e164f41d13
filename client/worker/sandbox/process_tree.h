#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace coppice {

// The processes below `root`, found by parenthood alone: never by name.
std::vector<pid_t> Descendants(pid_t root);

// Whether they hold more than `limit` of memory. Pages that they share count once.
bool HoldMoreThan(const std::vector<pid_t>& processes, int64_t limit);

}  // namespace coppice

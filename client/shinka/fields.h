#pragma once

#include <set>
#include <string>

#include "absl/status/status.h"

namespace coppice::shinka {

// Of fields that were not read, as `db.num_islands`: refuses one that ShinkaEvolve does not have,
// and names the others as having no effect.
absl::Status CheckUnread(const std::set<std::string>& fields);

}  // namespace coppice::shinka

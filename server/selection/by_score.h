#pragma once

#include <cstdint>

#include "coppice/v1/selection.pb.h"
#include "storage/reader.h"

namespace coppice {

inline constexpr int kDefaultFinalists = 8;

// The best `finalists` by the objective, of a problem in which something has passed.
v1::Selection SelectByScore(storage::Reader& reader, int64_t problem, int finalists);

}  // namespace coppice

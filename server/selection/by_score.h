#pragma once

#include <cstdint>

#include "coppice/v1/selection.pb.h"
#include "storage/reader.h"

namespace coppice {

inline constexpr int kDefaultFinalists = 8;
inline constexpr char kByScore[] = "score";
inline constexpr char kByApproach[] = "approaches";

// The best `finalists` by the objective, of those that passed and are not vetoed. With
// `one_each`, only the best of each approach is a finalist; those with no label count as one.
v1::Selection SelectByScore(storage::Reader& reader, int64_t problem, int finalists, bool one_each);

}  // namespace coppice

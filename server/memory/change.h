#pragma once

#include <string>

#include "storage/reader.h"

namespace coppice {

// What a candidate changed in its first parent, as `Mend.change`. Empty if either is larger than
// `max_bytes`.
std::string ChangeOf(storage::Reader& reader, int64_t problem, int64_t id, int64_t max_bytes);

}  // namespace coppice

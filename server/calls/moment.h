#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "coppice/v1/task.pb.h"
#include "storage/reader.h"

namespace coppice {

// One committed moment, which several calls may read in turn.
struct Moment {
  storage::Reader& reader;
  // Workers that ask at once mostly get the same parent, and so most of the same brief.
  absl::flat_hash_map<std::string, v1::Brief> briefs;
};

}  // namespace coppice

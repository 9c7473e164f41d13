#pragma once

#include <string>

#include "base/files.h"

namespace coppice {

// Writes a problem folder for the OpenEvolve or ShinkaEvolve task in the folder `task`, and
// overwrites no file. An empty `config` stands for the task's `config.yaml`, if it has one.
absl::Status ConvertTask(const fs::path& task, const fs::path& config, const fs::path& folder);

}  // namespace coppice

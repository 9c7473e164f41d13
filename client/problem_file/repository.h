#pragma once

#include "client/problem_file/problem_file.h"

namespace coppice {

// Lists the files of a problem of kind PATCH: the repository's, and beside them the problem's own
// if its folder is another. It then clears the settings that only say where they came from.
absl::Status ListRepository(const std::vector<fs::path>& skipped, ProblemFile& loaded);

}  // namespace coppice

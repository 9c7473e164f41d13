#pragma once

#include <vector>

#include "base/files.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// Lists the files of a problem's folder into `problem.files`. It leaves out `skipped`,
// what `problem.ignore` names, the output of runs, `.env` files, and the droppings of version
// control, editors and Python. Links are followed.
absl::Status ListFiles(const fs::path& folder, const std::vector<fs::path>& skipped,
                       v1::Problem& problem);

// INVALID_PROBLEM, with advice, when the files are more or larger than a problem may have.
absl::Status CheckLimits(int64_t files, int64_t bytes, const std::string& last_path);

}  // namespace coppice

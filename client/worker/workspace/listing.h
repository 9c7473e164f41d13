#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// Each of these gives paths below `folder`. It leaves out what a `.gitignore` names, and what
// builds, tests, editors and agents usually leave behind.

// Of any folder, also one that untrusted code has had. A repository within it is one path that ends
// in `/`.
absl::StatusOr<std::vector<std::string>> ListUnignored(const fs::path& folder,
                                                       const fs::path& scratch);
// Of the user's own: all that its repository tracks, and new files. Those of submodules too.
absl::StatusOr<std::vector<std::string>> ListWorkTree(const fs::path& folder);

}  // namespace coppice

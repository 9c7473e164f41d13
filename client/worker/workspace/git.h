#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace coppice {

// Runs git in `folder`, and returns what it printed. FAILED_PRECONDITION when there is no git, and
// INVALID_ARGUMENT with git's own words when it fails.

// With the user's configuration: for the user's own repository only. `variables` are `NAME=value`.
absl::StatusOr<std::string> UsersGit(const fs::path& folder,
                                     const std::vector<std::string>& arguments,
                                     const std::vector<std::string>& variables = {});
// With no configuration but that of the repository that the arguments name.
absl::StatusOr<std::string> PlainGit(const fs::path& folder,
                                     const std::vector<std::string>& arguments);

// The hunks that turn one text into the other.
absl::StatusOr<std::string> HunksBetween(const std::string& before, const std::string& after,
                                         const fs::path& scratch);

// This process's variables, less those that would point git at another repository.
std::vector<std::string> EnvironmentOutsideRepository();

}  // namespace coppice

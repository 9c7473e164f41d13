#pragma once

#include <map>

#include "absl/strings/string_view.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

// Applies a reply's edits to `files`, which it may add to. Each edit is SEARCH/REPLACE blocks or a
// fenced whole file, under the file's path. Blocks with no path go to the one file that they fit.
// Returns the reply's labels, and its failure if it has one.
v1::Proposal EditFiles(absl::string_view reply, std::map<std::string, std::string>& files);

}  // namespace coppice

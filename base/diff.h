#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace coppice {

// The hunks of a unified diff, by lines.
std::string UnifiedDiff(absl::string_view before, absl::string_view after);

}  // namespace coppice

#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "coppice/v1/approach.pb.h"

namespace coppice {

// A label as it is kept and shown: short, and on one line. Empty if it has no letter or digit.
std::string TidyApproach(absl::string_view label);
// Equal for labels that name one approach.
std::string ApproachKey(absl::string_view label);
bool IsBanned(const v1::ApproachSettings& settings, absl::string_view label);

}  // namespace coppice

#pragma once

#include <map>
#include <optional>

#include "absl/strings/string_view.h"
#include "coppice/v1/verdict.pb.h"

namespace coppice {

// The first failure of a JUnit report, and the names of all. Nothing if it has none, or is no XML.
std::optional<v1::Signal> ReadJUnit(absl::string_view xml);

// Whether each of its tests passed, but for those that were skipped.
std::map<std::string, bool> TestsInJUnit(absl::string_view xml);

}  // namespace coppice

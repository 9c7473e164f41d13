#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "coppice/v1/verdict.pb.h"

namespace coppice {

// The first failure of a JUnit report, and the names of all. Nothing if it has none, or is no XML.
std::optional<v1::Signal> ReadJUnit(absl::string_view xml);

}  // namespace coppice

#pragma once

#include <yaml-cpp/yaml.h>

#include "base/json.h"

namespace coppice {

// A value with no quotes is a number or a truth value if it reads as one. Throws, as yaml-cpp does,
// where aliases make it too large.
Json JsonOf(const YAML::Node& node);

}  // namespace coppice

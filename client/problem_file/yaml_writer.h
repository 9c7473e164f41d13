#pragma once

#include <string>

#include "coppice/v1/problem.pb.h"

namespace coppice {

// The fields that are set, as a problem file spells them. `ReadYaml` gives them back, but for
// `files`.
std::string WriteYaml(const v1::Problem& problem);

}  // namespace coppice

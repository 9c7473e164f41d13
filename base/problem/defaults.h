#pragma once

#include "coppice/v1/problem.pb.h"

namespace coppice {

// Fills in the defaults that problem.proto states, apart from the search's seed, and sorts the
// files. Doing it twice changes nothing more.
void FillDefaults(v1::Problem& problem);

// Those of a stage that runs a command.
void FillLimits(v1::Stage& stage);

}  // namespace coppice

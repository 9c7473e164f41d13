#pragma once

#include "coppice/v1/problem.pb.h"

namespace coppice {

// The part of `FillDefaults` for selectors, ladders, rounds and manual work. The stages and the
// judges' models have theirs already.
void FillSelectionDefaults(v1::Problem& problem);

}  // namespace coppice

#pragma once

#include <vector>

#include "coppice/v1/problem.pb.h"

namespace coppice {

// As a problem file spells it.
std::string NameOf(const v1::Selector& selector);
std::vector<std::string> SelectorNames();
// Null for a selector that has none, as `human`.
const v1::Judge* JudgeOf(const v1::Selector& selector);
// Whether it needs a worker or a person.
bool HasTrials(const v1::Selector& selector);
// Every model that the problem judges with: in stages, selectors, narrowing and advice. Those that
// it leaves to the default have no name.
std::vector<v1::Model*> JudgeModels(v1::Problem& problem);

}  // namespace coppice

#pragma once

#include <vector>

#include "base/patch/patch.h"

// What a patch does, as far as its own lines tell.
namespace coppice {

// Equal for patches that make the same change at the same place, comments and layout aside. Empty
// for one that changes nothing else.
std::string ClassOf(const Patch& patch);
// The tokens and pairs of tokens that it adds or removes on balance, each with its file and as
// often as it does. Tests and documents count only in a patch that changes nothing else.
std::vector<std::string> FeaturesOf(const Patch& patch);

}  // namespace coppice

#pragma once

#include <set>
#include <string>

namespace coppice::openevolve {

// Of keys that were not read, as `database.num_islands`: names OpenEvolve's own as having no
// effect, and warns of the others.
void WarnOfUnread(const std::set<std::string>& keys);

}  // namespace coppice::openevolve

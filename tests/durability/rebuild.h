#pragma once

#include <optional>
#include <string>

#include "server/search/search.h"

// Works out anew, from a problem's stored candidates, all that the core keeps up step by step. Each
// function returns the first difference that it finds.
namespace coppice::durability {

// The yields, the best, the winner, the pins, the lessons and the approaches. The problem must have
// its namespace to itself. The database is left as it was.
std::optional<std::string> DifferenceFromRebuild(storage::Journal& journal,
                                                 const stored::Progress& progress);

// What the policy of a loaded search knows of each candidate.
std::optional<std::string> DifferenceInPolicy(storage::Journal& journal, Search& search,
                                              const stored::Progress& progress);

}  // namespace coppice::durability

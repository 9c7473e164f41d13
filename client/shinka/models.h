#pragma once

#include "client/drop_in/section.h"
#include "client/shinka/config.h"

namespace coppice::shinka {

// From the fields of `evo` that are about models. Throws, as `Section` does.
void ReadModels(drop_in::Section& evo, const Request& request, drop_in::Source& source);

// Sets the keys and endpoints that a `.env` file there has, over those of the environment. Call it
// before any thread starts.
void LoadKeys(const fs::path& folder);

}  // namespace coppice::shinka

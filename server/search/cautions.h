#pragma once

#include "server/search/dossier.h"

namespace coppice {

// For a selection that has its winner: adds what the selectors could not know.
void AddCautions(const Dossier& dossier, v1::Selection& selection);

}  // namespace coppice

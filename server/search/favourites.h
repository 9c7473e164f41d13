#pragma once

#include "server/policies/node.h"
#include "storage/reader.h"

namespace coppice {

// Gives a share of the calls to the candidates that an owner has pinned, and to the best of the
// rounds, in place of the policy's choice. Also adds pinned ones to what is shown.
void Favour(const stored::Progress& progress, const History& history, v1::Expansion& expansion);

}  // namespace coppice

#pragma once

#include "server/search/dossier.h"

namespace coppice {

// For each candidate that passes, before it can become the best: sets `leap`, and warns of one.
void WatchForLeap(Dossier& dossier, v1::Candidate& passed);
// The candidate, or else its nearest ancestor, that leapt; or 0.
int64_t LeapBehind(const Dossier& dossier, int64_t candidate_id);

}  // namespace coppice

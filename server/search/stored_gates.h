#pragma once

#include <optional>
#include <string>

#include "server/search/dossier.h"

// The gates of the present problem, for a stored candidate of which `IsWhole` holds.
namespace coppice {

// What they hold against it, beyond what its owner has waived. `before` is the form of the problem
// whose gates it met last.
std::optional<v1::Failure> GateFailure(const v1::Problem& before, const Dossier& dossier,
                                       const v1::Candidate& candidate);

// For the duplicate gate. Empty if another gate stops it.
std::string FingerprintOfStored(const Dossier& dossier, int64_t candidate_id);

}  // namespace coppice

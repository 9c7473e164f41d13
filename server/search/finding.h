#pragma once

#include <string>
#include <vector>

#include "server/search/dossier.h"

namespace coppice {

// A verdict with its logs and artifacts taken out and packed.
struct Finding {
  v1::Verdict verdict;
  storage::Packed logs;
  std::vector<storage::PackedArtifact> artifacts;
  // For a repair: the candidate's diff, in short.
  std::string change;

  // Fills in who found it and when, and stores it.
  void Store(const Dossier& dossier, const stored::Lease& lease);
};

}  // namespace coppice

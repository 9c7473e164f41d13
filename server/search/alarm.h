#pragma once

#include <string>

#include "absl/container/flat_hash_set.h"
#include "server/search/dossier.h"

namespace coppice {

// Keeps the summary's diagnosis, and tells the owner when it changes or a failure repeats.
class Alarm {
 public:
  explicit Alarm(Dossier& dossier) : dossier_(dossier) {}

  void Update(const v1::Convergence& convergence);
  // After `Update`.
  void Settled(const v1::Candidate& candidate);

 private:
  Dossier& dossier_;
  // The signatures that have had their early warning.
  absl::flat_hash_set<std::string> warned_;
};

}  // namespace coppice

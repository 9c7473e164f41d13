#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "server/policies/bandit.h"
#include "server/policies/chooser.h"
#include "storage/reader.h"

namespace coppice {

// What one problem's search has learnt from its settled candidates: the state of its policy and of
// its bandit. It is never stored, and is made anew whenever the past or the settings change.
class Strategy {
 public:
  // Replays the stored history. The problem outlives it.
  Strategy(storage::Reader& reader, const stored::Progress& progress, const v1::Problem& problem);

  void Observe(const v1::Candidate& settled);
  // Whether a candidate that passed is better than its parent.
  bool IsGain(const v1::Candidate& passed) const;

  // The best fitness before the last so many candidates, seeds aside. Nothing if there was none.
  std::optional<double> BestBefore(int64_t candidates) const;
  v1::Convergence Diagnose(int population = 0) const;

  const Chooser& chooser() const { return *chooser_; }
  Chooser& chooser() { return *chooser_; }
  const Bandit& bandit() const { return bandit_; }

 private:
  Node NodeOf(const v1::Candidate& candidate, const Step& step) const;
  Traits TraitsOf(const v1::Candidate& passed);

  const v1::Problem& problem_;
  std::unique_ptr<Chooser> chooser_;
  Bandit bandit_;
  const int64_t forgiven_through_;
  int64_t results_ = 0;
  // How many results there had been at each new best, and its fitness.
  std::vector<std::pair<int64_t, double>> records_;
  // The keys of the approaches that are not open.
  absl::flat_hash_set<std::string> forbidden_;
  absl::flat_hash_map<std::string, size_t> case_indexes_;
};

}  // namespace coppice

#pragma once

#include <optional>
#include <string>

#include "server/search/ledger.h"
#include "server/search/tree.h"

namespace coppice {

struct Ending {
  v1::StopReason reason;
  // See `Summary.stop_rule`.
  std::string rule;
  std::string message;
};

// Reads a search's state, and says whether it is over.
class StopRules {
 public:
  StopRules(const Dossier& dossier, const TaskBoard& tasks, const Tree& tree, const Ledger& ledger)
      : dossier_(dossier), tasks_(tasks), tree_(tree), ledger_(ledger) {}

  // The target or the time: these end a search whatever is in flight.
  std::optional<Ending> AtOnce() const;
  // A rule under `stop`, or another budget: no new call starts, but what was paid for is still
  // verified.
  std::optional<Ending> ForGeneration() const;
  // Whether the search is over now, but for its last round, its audit and its selection.
  std::optional<Ending> Check() const;

 private:
  // With `all`, the keys of `rules` must hold together.
  std::optional<Ending> Evaluate(const v1::StopRules& rules, const std::string& path,
                                 bool all) const;
  std::optional<Ending> Plateau(const v1::Plateau& plateau, const std::string& path) const;
  // All that is left to verify is reviews that the budget does not cover.
  std::optional<Ending> Starved() const;

  const Dossier& dossier_;
  const TaskBoard& tasks_;
  const Tree& tree_;
  const Ledger& ledger_;
};

}  // namespace coppice

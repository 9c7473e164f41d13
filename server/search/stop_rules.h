#pragma once

#include <optional>
#include <string>

#include "server/search/ledger.h"
#include "server/search/task_board.h"

namespace coppice {

struct Ending {
  v1::StopReason reason;
  std::string message;
};

// Reads a search's state, and says whether it is over.
class StopRules {
 public:
  StopRules(const Dossier& dossier, const TaskBoard& tasks, const Ledger& ledger)
      : dossier_(dossier), tasks_(tasks), ledger_(ledger) {}

  // The target or the time: these end a search whatever is in flight.
  std::optional<Ending> AtOnce() const;
  // Patience or another budget: no new call starts, but what was paid for is still verified.
  std::optional<Ending> ForGeneration() const;
  // Whether the search is over now.
  std::optional<Ending> Check() const;

 private:
  const Dossier& dossier_;
  const TaskBoard& tasks_;
  const Ledger& ledger_;
};

}  // namespace coppice

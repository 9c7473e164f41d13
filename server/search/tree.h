#pragma once

#include <optional>
#include <string>

#include "server/gates/screen.h"
#include "server/search/neighbours.h"
#include "server/search/strategy.h"
#include "server/search/task_board.h"

namespace coppice {

// A verdict with its logs taken out and packed.
struct Finding {
  v1::Verdict verdict;
  storage::Packed logs;
};

// One problem's candidates, from their arrival to their settling, and the policy that has seen
// them. Every pending candidate has exactly one open verification.
class Tree {
 public:
  // Replays the stored history.
  Tree(Dossier& dossier, TaskBoard& tasks);

  // False while the policy must see a result before it can choose.
  bool IsReady() { return strategy_->chooser().IsReady(); }
  const Bandit& bandit() const { return strategy_->bandit(); }
  // Posts the task that the policy asks for next.
  const stored::Task& Expand(const std::string& generator, const Turn& turn);
  // Closes a generation task, if it is open.
  void EndExpansion(const stored::Task& task);

  // Stores a candidate. Unless a gate stops it, it goes to the first stage.
  v1::Candidate Admit(Entry entry);
  // Closes an open verification, and moves its candidate on to the next stage or settles it.
  void Judge(const stored::Lease& lease, Finding finding);
  void SetAside(const stored::Task& task, const std::string& why);

  // Sends every candidate that reached a stage through the stages again.
  void Rescore();
  // Builds the problem's strategy anew from the stored history.
  void Replay();

 private:
  void Verify(int64_t candidate_id, int stage);
  void Settle(v1::Candidate& candidate);

  Dossier& dossier_;
  TaskBoard& tasks_;
  Neighbours neighbours_;
  std::optional<Strategy> strategy_;
};

}  // namespace coppice

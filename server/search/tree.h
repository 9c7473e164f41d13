#pragma once

#include <string>

#include "server/gates/screen.h"
#include "server/search/alarm.h"
#include "server/search/ladder.h"
#include "server/search/strategy.h"

namespace coppice {

// A candidate that goes back into the stages.
struct Comeback {
  v1::Candidate before;
  // With what it no longer has cleared.
  v1::Candidate after;
  // The last stage that it need not go through, or -1.
  int stage = -1;
};

// One problem's candidates, from their arrival to their settling, and the policy that has seen
// them. Every pending candidate has exactly one open task of kind VERIFY.
class Tree {
 public:
  // Replays the stored history.
  Tree(Dossier& dossier, TaskBoard& tasks);

  // False while the policy must see a result before it can choose.
  bool IsReady() { return strategy_->chooser().IsReady(); }
  const Strategy& strategy() const { return *strategy_; }
  Neighbours& neighbours() { return neighbours_; }
  // Posts the task that the policy asks for next.
  const stored::Task& Expand(const v1::Generator& generator, const Turn& turn);
  // Closes a generation task, if it is open.
  void EndExpansion(const stored::Task& task);

  // Stores a candidate. Unless a gate stops it, it goes to the first stage.
  v1::Candidate Admit(Entry entry);
  // Each closes an open verification, and moves its candidate on or settles it.
  void Judge(const stored::Task& task, Finding finding);
  void Judge(const stored::Task& task, const Judgement& judgement);
  void SetAside(const stored::Task& task, const std::string& why);
  // Settles a pending candidate as it now is.
  void Halt(v1::Candidate candidate);

  // Changes a settled candidate. `Rethink` must follow, once for any number of these.
  void Amend(const v1::Candidate& before, v1::Candidate after);
  // What they taught has been unlearnt.
  void Reopen(std::vector<Comeback> comebacks);
  // Works out anew all that follows from the settled candidates.
  void Rethink();
  // The failures so far no longer count towards divergence.
  void Forgive();

 private:
  void Replay();
  // To the next stage that is due after that one, or else it has passed.
  void MoveOn(v1::Candidate& candidate, int after, const std::string& change = "");
  bool IsDue(const v1::Stage& stage, const v1::Candidate& candidate);
  void Apply(const stored::Task& task, Finding finding, v1::Candidate& candidate);
  void Place(const stored::Task& task, v1::Candidate& candidate);
  void Settle(v1::Candidate& candidate, const std::string& change = "");
  void Learn(const v1::Candidate& settled, const std::string& change);

  Dossier& dossier_;
  TaskBoard& tasks_;
  Neighbours neighbours_;
  Ladder ladder_;
  Alarm alarm_;
  std::optional<Strategy> strategy_;
};

}  // namespace coppice

#pragma once

#include <optional>
#include <string>

#include "server/gates/screen.h"
#include "server/search/alarm.h"
#include "server/search/finding.h"
#include "server/search/neighbours.h"
#include "server/search/strategy.h"
#include "server/search/task_board.h"

namespace coppice {

// One problem's candidates, from their arrival to their settling, and the policy that has seen
// them. Every pending candidate has exactly one open verification.
class Tree {
 public:
  // Replays the stored history.
  Tree(Dossier& dossier, TaskBoard& tasks);

  // False while the policy must see a result before it can choose.
  bool IsReady() { return strategy_->chooser().IsReady(); }
  const Strategy& strategy() const { return *strategy_; }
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
  // The failures so far no longer count towards divergence.
  void Forgive();

 private:
  // To the next stage that is due after that one, or else it has passed.
  void MoveOn(v1::Candidate& candidate, int after, const std::string& change = "");
  bool IsDue(const v1::Stage& stage, const v1::Candidate& candidate);
  void Settle(v1::Candidate& candidate, const std::string& change = "");
  void NoteRuledOut(const v1::Verdict& verdict, int64_t candidate_id, int sign);
  void Learn(const v1::Candidate& settled, const std::string& change);

  Dossier& dossier_;
  TaskBoard& tasks_;
  Neighbours neighbours_;
  Alarm alarm_;
  std::optional<Strategy> strategy_;
};

}  // namespace coppice

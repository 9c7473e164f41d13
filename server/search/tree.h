#pragma once

#include <string>

#include "server/search/history.h"
#include "server/search/ladder.h"

namespace coppice {

// A candidate's way from the task that asks for it, through the gates and stages, to its verdict.
// Every pending candidate has exactly one open task of kind VERIFY.
class Tree {
 public:
  Tree(Dossier& dossier, TaskBoard& tasks, CandidateHistory& history);

  // False while the policy must see a result before it can choose.
  bool IsReady() { return history_.strategy().chooser().IsReady(); }
  const Strategy& strategy() const { return history_.strategy(); }
  Neighbours& neighbours() { return neighbours_; }
  // Posts the task that the policy asks for next.
  const stored::Task& Expand(const v1::Generator& generator, const Turn& turn);
  // Closes a generation task, if it is open.
  void EndExpansion(const stored::Task& task);

  // Stores a candidate. Unless a gate stops it, it goes to the first stage. `outdated` says that it
  // was screened for an earlier form of the problem, and so must meet the present gates too.
  v1::Candidate Admit(Entry entry, bool outdated = false);
  // Sends a pending candidate that has no task to the next stage that is due after that one, or
  // after none with -1. With no stage left, it has passed.
  void MoveOn(v1::Candidate& candidate, int after, const std::string& diff = "");
  // Each closes an open verification, and moves its candidate on or settles it.
  void Judge(const stored::Task& task, Finding finding);
  void Judge(const stored::Task& task, const Judgement& judgement);
  void SetAside(const stored::Task& task, const std::string& why);

 private:
  bool IsDue(const v1::Stage& stage, const v1::Candidate& candidate);
  void Apply(const stored::Task& task, Finding finding, v1::Candidate& candidate);
  void Place(const stored::Task& task, v1::Candidate& candidate);

  Dossier& dossier_;
  TaskBoard& tasks_;
  CandidateHistory& history_;
  Neighbours neighbours_;
  Ladder ladder_;
};

}  // namespace coppice

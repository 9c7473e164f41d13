#pragma once

#include "server/search/finding.h"
#include "server/search/history.h"
#include "server/search/neighbours.h"

namespace coppice {

// Starts each line that a lost match adds to a candidate's feedback.
inline constexpr char kLostMatch[] = "A judge preferred another: ";

// The matches of a stage that is a tournament. A candidate's task holds its way so far, and asks
// for one judgement at a time.
class Ladder {
 public:
  Ladder(Dossier& dossier, TaskBoard& tasks, CandidateHistory& history, Neighbours& neighbours)
      : dossier_(dossier), tasks_(tasks), history_(history), neighbours_(neighbours) {}

  // Each of these sets the task's next question, and returns false once there is none and its
  // rating stands.

  bool Enter(const v1::Candidate& candidate, stored::Task& task);
  // At the end of a match, it changes the opponent's score.
  bool Record(const Judgement& judgement, stored::Task& task);

 private:
  bool Challenge(const v1::Candidate& candidate, stored::Task& task);
  int64_t PickOpponent(const v1::Candidate& candidate, const stored::Placement& placement);
  void Ask(int64_t first, int64_t second, stored::Task& task);
  void EndMatch(stored::Placement& placement);
  void Collect(const std::string& criticism, const stored::Task& task);

  Dossier& dossier_;
  TaskBoard& tasks_;
  CandidateHistory& history_;
  Neighbours& neighbours_;
};

}  // namespace coppice

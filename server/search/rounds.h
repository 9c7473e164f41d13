#pragma once

#include "server/search/finding.h"
#include "server/search/history.h"

namespace coppice {

// Sends the best few of each round through the stage that has one.
class Rounds {
 public:
  Rounds(Dossier& dossier, TaskBoard& tasks, CandidateHistory& history)
      : dossier_(dossier), tasks_(tasks), history_(history) {}

  // Whether generation must wait.
  bool Holds() const;
  // Sends a round once it is full and its candidates have settled.
  void Advance();
  // For a search that is about to end: sends what has come since the last round. Returns whether
  // the stage has work left.
  bool Close();
  // Closes the open task.
  void Judge(const stored::Task& task, Finding finding);

 private:
  bool IsBusy() const { return tasks_.Of(v1::TASK_KIND_ROUND).open > 0; }
  // How many more candidates the present round takes.
  int64_t Room(const v1::Round& round) const;
  void Send(int stage);

  Dossier& dossier_;
  TaskBoard& tasks_;
  CandidateHistory& history_;
};

// What the rounds have found, for generators and judges. Nothing before the first result.
std::optional<v1::Document> RoundResults(storage::Reader& reader, const stored::Progress& progress,
                                         const v1::Problem& problem);

}  // namespace coppice

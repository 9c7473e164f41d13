#pragma once

#include "server/search/finding.h"
#include "server/search/task_board.h"

namespace coppice {

// Finds out how the tests of each regression stage do on the untouched code. Generation, and the
// stage itself, wait for that.
class Baselines {
 public:
  Baselines(Dossier& dossier, TaskBoard& tasks) : dossier_(dossier), tasks_(tasks) {}

  // At the start, and after a rescoring.
  void Begin();
  // Each closes the open task.
  void Judge(const stored::Task& task, Finding finding);
  void Excuse(const stored::Task& task, const v1::TestNames& excused);

 private:
  void Complete(const v1::Stage& stage, const v1::Baseline& baseline);

  Dossier& dossier_;
  TaskBoard& tasks_;
};

// The latest verdict that holds the stage's baseline; or an empty one.
v1::Verdict LatestBaseline(storage::Reader& reader, int64_t problem, const std::string& stage);

}  // namespace coppice

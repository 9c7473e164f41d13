#pragma once

#include <string>

#include "server/search/finding.h"
#include "server/search/history.h"

namespace coppice {

// Puts the finalists of a search that is about to end through its holdouts, and through the stages
// that they skipped. Nothing that it finds reaches the policy or the memory.
class Auditor {
 public:
  Auditor(Dossier& dossier, TaskBoard& tasks, CandidateHistory& history)
      : dossier_(dossier), tasks_(tasks), history_(history) {}

  bool HasStages() const;
  bool IsBusy() const { return tasks_.Of(v1::TASK_KIND_AUDIT).open > 0; }
  // Each of these starts what is due, and returns whether an audit is under way. The first is false
  // once the best has passed, or none is left; the second once that one has passed or is vetoed.
  bool AuditLeaders();
  bool Audit(int64_t candidate_id);

  // Each closes the open task.
  void Judge(const stored::Task& task, Finding finding);
  void SetAside(const stored::Task& task, const std::string& why);

 private:
  void Record(const stored::Task& task, const v1::Verdict& verdict);

  Dossier& dossier_;
  TaskBoard& tasks_;
  CandidateHistory& history_;
};

}  // namespace coppice

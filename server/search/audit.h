#pragma once

#include <string>

#include "server/search/finding.h"
#include "server/search/task_board.h"

namespace coppice {

// Puts the finalists of a search that is about to end through its holdouts, and through the stages
// that they skipped. It knows neither the tree nor the memory, so nothing that it finds reaches
// them.
class Auditor {
 public:
  Auditor(Dossier& dossier, TaskBoard& tasks);

  bool HasStages() const;
  // The open task, which may be a new one. Nothing once the best has passed, or none is left.
  const stored::Task* Next();

  // Any task that takes the place of another.
  void Follow(const stored::Task& task) {
    if (task.audit()) task_id_ = task.id();
  }

  // Each closes the open task.
  void Judge(const stored::Lease& lease, Finding finding);
  void SetAside(const stored::Task& task, const std::string& why);

 private:
  void Record(const stored::Task& task, const v1::Verdict& verdict);

  Dossier& dossier_;
  TaskBoard& tasks_;
  int64_t task_id_ = 0;
};

}  // namespace coppice

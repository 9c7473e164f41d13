#pragma once

#include <optional>
#include <string>

#include "server/search/audit.h"
#include "server/search/tree.h"

namespace coppice {

// Decides what becomes of a task whose attempt gave no result. Each method takes the lease that
// holds the task.
class Retries {
 public:
  Retries(Dossier& dossier, TaskBoard& tasks, Tree& tree, Auditor& auditor)
      : dossier_(dossier), tasks_(tasks), tree_(tree), auditor_(auditor) {}

  // Returns why the problem must pause, if it must.
  std::optional<std::string> AfterFault(const stored::Lease& lease, const v1::Fault& fault);
  // The worker vanished, or missed the deadline.
  void AfterLoss(const stored::Lease& lease, const std::string& how);
  void AfterRelease(const stored::Lease& lease);

  // For any lease: its generator or stage works.
  void AfterResult(const stored::Lease& lease);
  void Announce(const stored::Lease& lease, const v1::Fault& fault);
  // An owner says that the cause is mended.
  void Forgive();

 private:
  std::optional<std::string> AfterGenerationFault(const stored::Lease& lease,
                                                  const v1::Fault& fault);
  std::optional<std::string> AfterVerificationFault(stored::Task task, const v1::Fault& fault);
  void SetAside(const stored::Task& task, const std::string& why);
  int Limit(int usual) const;
  absl::Time RetryTime(int faults, const v1::Fault& fault) const;

  Dossier& dossier_;
  TaskBoard& tasks_;
  Tree& tree_;
  Auditor& auditor_;
};

}  // namespace coppice

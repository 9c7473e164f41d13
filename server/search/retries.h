#pragma once

#include <optional>
#include <string>

#include "server/search/tree.h"

namespace coppice {

// Decides what becomes of a task whose attempt gave no result. Each method takes the lease that
// holds the task.
class Retries {
 public:
  // Closes a task that will get no result.
  using SetAside = std::function<void(const stored::Task& task, const std::string& why)>;

  Retries(Dossier& dossier, TaskBoard& tasks, Tree& tree, SetAside set_aside)
      : dossier_(dossier), tasks_(tasks), tree_(tree), set_aside_(std::move(set_aside)) {}

  // Returns why the problem must pause, if it must.
  std::optional<std::string> AfterFault(const stored::Lease& lease, const v1::Fault& fault);
  // The worker vanished, or missed the deadline.
  void AfterLoss(const stored::Lease& lease, const std::string& how);
  void AfterRelease(const stored::Lease& lease);

  // For any lease: its generator or stage works.
  void AfterResult(const stored::Lease& lease);
  // For any lease of a generation. Returns why the problem must pause, if answer after answer has
  // been cut off or refused.
  std::optional<std::string> AfterAnswer(const stored::Lease& lease, const v1::Candidate& answer);
  void Announce(const stored::Lease& lease, const v1::Fault& fault);
  // An owner says that the cause is mended.
  void Forgive();

 private:
  std::optional<std::string> AfterGenerationFault(const stored::Lease& lease,
                                                  const v1::Fault& fault);
  std::optional<std::string> AfterVerificationFault(stored::Task task, const v1::Fault& fault);
  int Limit(int usual) const;
  absl::Time RetryTime(int faults, const v1::Fault& fault) const;

  Dossier& dossier_;
  TaskBoard& tasks_;
  Tree& tree_;
  SetAside set_aside_;
};

}  // namespace coppice

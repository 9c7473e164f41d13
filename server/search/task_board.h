#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "server/search/dossier.h"

namespace coppice {

// One problem's tasks that have no result yet. Each waits in a queue, or is held by one lease.
class TaskBoard {
 public:
  // Loads the stored tasks, all as waiting.
  explicit TaskBoard(Dossier& dossier);

  // Gives the task its id, and queues it.
  const stored::Task& Post(stored::Task task);
  // The oldest waiting task whose pause is over, or null.
  const stored::Task* NextVerification(int stage, bool audit) const;
  const stored::Task* NextGeneration(const std::string& generator) const;

  void Hold(const stored::Lease& lease);
  bool IsOpen(int64_t id) const { return open_.contains(id); }
  const stored::Task& Get(int64_t id) const { return open_.at(id).task; }
  bool IsHeld(int64_t id) const { return open_.at(id).lease_id != 0; }
  bool IsHeldBy(const stored::Lease& lease) const;
  // Stores the task as it now is, and queues it again.
  void Requeue(const stored::Task& task);
  // False when it was closed before.
  bool Close(int64_t id);

  std::vector<stored::Task> All() const;
  int64_t verifications() const { return std::ssize(open_) - generations_; }
  // Those that no lease holds.
  int64_t WaitingFor(int stage) const;
  int64_t generations() const { return generations_; }
  int64_t held_generations() const { return held_generations_; }
  // When the next pause ends.
  absl::Time NextRetry();

 private:
  struct Open {
    stored::Task task;
    int64_t lease_id = 0;
  };
  // A stage's index and `audit` or nothing; or -1 and a generator's name.
  using Queue = std::pair<int, std::string>;

  static Queue QueueOf(const stored::Task& task);
  const stored::Task& Add(const stored::Task& task);
  bool Remove(int64_t id);
  const stored::Task* Next(const Queue& queue) const;

  Dossier& dossier_;
  std::map<int64_t, Open> open_;
  absl::btree_map<Queue, absl::btree_set<int64_t>> waiting_;
  absl::btree_set<absl::Time> retry_times_;
  int64_t generations_ = 0;
  int64_t held_generations_ = 0;
};

}  // namespace coppice

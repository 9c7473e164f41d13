#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/functional/function_ref.h"
#include "server/search/dossier.h"
#include "server/search/tasks.h"

namespace coppice {

// One problem's tasks that have no result yet. Each waits in a queue, or is held by one lease.
class TaskBoard {
 public:
  using Test = absl::FunctionRef<bool(const stored::Task&)>;

  // Loads the stored tasks, all as waiting.
  explicit TaskBoard(Dossier& dossier);

  // Gives the task its id, and queues it.
  const stored::Task& Post(stored::Task task);
  // Closes it, and posts what follows from it, which starts with no faults.
  void Replace(stored::Task task);

  // The oldest waiting task whose pause is over, or null. None of these is a manual one.
  const stored::Task* NextForStage(int stage, bool urgent) const;
  const stored::Task* NextBaseline(int stage) const;
  const stored::Task* NextGeneration(const std::string& generator) const;
  const stored::Task* NextJudgement(Test suits) const;

  void Hold(const stored::Lease& lease);
  bool IsOpen(int64_t id) const { return open_.contains(id); }
  const stored::Task& Get(int64_t id) const { return open_.at(id).task; }
  // The lease's id, or 0.
  int64_t HolderOf(int64_t id) const { return open_.at(id).lease_id; }
  bool IsHeld(int64_t id) const { return HolderOf(id) != 0; }
  bool IsHeldBy(const stored::Lease& lease) const;
  // Stores the task as it now is, and queues it again.
  void Requeue(const stored::Task& task);
  // False when it was closed before.
  bool Close(int64_t id);
  void CloseAll(Test matches);

  std::vector<stored::Task> All() const;
  // The oldest urgent task that matches, held or not; or null.
  const stored::Task* FindUrgent(Test matches) const;

  struct Tally {
    int64_t open = 0;
    // Of those: the ones for people; and the others that a lease holds.
    int64_t manual = 0;
    int64_t held = 0;

    int64_t automatic() const { return open - manual; }
  };
  const Tally& Of(v1::TaskKind kind) const { return tallies_[kind]; }
  const Tally& generations() const { return Of(v1::TASK_KIND_GENERATE); }
  const Tally& verifications() const { return Of(v1::TASK_KIND_VERIFY); }
  int64_t manual() const;
  // Tasks of kind VERIFY in that stage: those that wait for a worker, and those that are for
  // people.
  int64_t WaitingFor(int stage) const;
  int64_t ManualIn(int stage) const;
  // When the next pause ends.
  absl::Time NextRetry();

 private:
  struct Open {
    stored::Task task;
    int64_t lease_id = 0;
  };
  enum class Line { kStage, kUrgent, kBaseline, kGenerator, kJudge, kPerson };
  // With a stage's index, or a generator's name.
  using Queue = std::tuple<Line, int, std::string>;

  static Queue QueueOf(const stored::Task& task);
  const stored::Task& Add(const stored::Task& task);
  bool Remove(int64_t id);
  void Count(const Open& open, int change);
  const stored::Task* Next(const Queue& queue, Test suits) const;

  Dossier& dossier_;
  std::map<int64_t, Open> open_;
  absl::btree_map<Queue, absl::btree_set<int64_t>> waiting_;
  absl::btree_set<int64_t> urgent_;
  absl::btree_set<absl::Time> retry_times_;
  std::array<Tally, v1::TaskKind_ARRAYSIZE> tallies_;
  std::map<int, int64_t> manual_in_;
};

}  // namespace coppice

#include "server/search/task_board.h"

#include "base/times.h"

namespace coppice {

TaskBoard::TaskBoard(Dossier& dossier) : dossier_(dossier) {
  for (const stored::Task& task : dossier_.journal().OpenTasks(dossier_.id())) Add(task);
}

const stored::Task& TaskBoard::Post(stored::Task task) {
  task.set_id(dossier_.progress.last_task_id() + 1);
  dossier_.progress.set_last_task_id(task.id());
  dossier_.dirty = true;
  dossier_.journal().PutTask(dossier_.id(), task);
  return Add(task);
}

const stored::Task* TaskBoard::NextVerification(int stage, bool audit) const {
  return Next({stage, audit ? "audit" : ""});
}

int64_t TaskBoard::WaitingFor(int stage) const {
  int64_t count = 0;
  for (auto at = waiting_.lower_bound({stage, ""});
       at != waiting_.end() && at->first.first == stage; ++at)
    count += std::ssize(at->second);
  return count;
}

const stored::Task* TaskBoard::NextGeneration(const std::string& generator) const {
  return Next({-1, generator});
}

void TaskBoard::Hold(const stored::Lease& lease) {
  const auto found = open_.find(lease.task().id());
  if (found == open_.end()) return;
  found->second.lease_id = lease.id();
  waiting_[QueueOf(lease.task())].erase(lease.task().id());
  if (lease.task().role() == v1::ROLE_GENERATE) ++held_generations_;
}

bool TaskBoard::IsHeldBy(const stored::Lease& lease) const {
  const auto found = open_.find(lease.task().id());
  return found != open_.end() && found->second.lease_id == lease.id();
}

void TaskBoard::Requeue(const stored::Task& task) {
  Remove(task.id());
  dossier_.journal().PutTask(dossier_.id(), task);
  Add(task);
}

bool TaskBoard::Close(int64_t id) {
  if (!Remove(id)) return false;
  dossier_.journal().DeleteTask(dossier_.id(), id);
  return true;
}

std::vector<stored::Task> TaskBoard::All() const {
  std::vector<stored::Task> tasks;
  tasks.reserve(open_.size());
  for (const auto& [id, open] : open_) tasks.push_back(open.task);
  return tasks;
}

absl::Time TaskBoard::NextRetry() {
  retry_times_.erase(retry_times_.begin(), retry_times_.upper_bound(dossier_.world.now));
  return retry_times_.empty() ? absl::InfiniteFuture() : *retry_times_.begin();
}

TaskBoard::Queue TaskBoard::QueueOf(const stored::Task& task) {
  return task.role() == v1::ROLE_VERIFY ? Queue(task.stage(), task.audit() ? "audit" : "")
                                        : Queue(-1, task.expansion().generator());
}

const stored::Task& TaskBoard::Add(const stored::Task& task) {
  if (task.role() == v1::ROLE_GENERATE) ++generations_;
  if (task.has_retry_time()) retry_times_.insert(FromProto(task.retry_time()));
  waiting_[QueueOf(task)].insert(task.id());
  return (open_[task.id()] = {task}).task;
}

bool TaskBoard::Remove(int64_t id) {
  const auto found = open_.find(id);
  if (found == open_.end()) return false;
  const Open& open = found->second;
  if (open.task.role() == v1::ROLE_GENERATE) {
    --generations_;
    if (open.lease_id != 0) --held_generations_;
  }
  waiting_[QueueOf(open.task)].erase(id);
  open_.erase(found);
  return true;
}

const stored::Task* TaskBoard::Next(const Queue& queue) const {
  const auto found = waiting_.find(queue);
  if (found == waiting_.end()) return nullptr;
  for (const int64_t id : found->second) {
    const stored::Task& task = open_.at(id).task;
    if (FromProto(task.retry_time()) <= dossier_.world.now) return &task;
  }
  return nullptr;
}

}  // namespace coppice

#include "server/search/task_board.h"

#include <algorithm>

#include "base/times.h"

namespace coppice {
namespace {

// Above the number of any other task.
constexpr int64_t kFirstClosingNumber = int64_t{1} << 40;

bool Any(const stored::Task& /*task*/) { return true; }

}  // namespace

TaskBoard::TaskBoard(Dossier& dossier) : dossier_(dossier) {
  for (const stored::Task& task : dossier_.journal().OpenTasks(dossier_.id())) Add(task);
}

const stored::Task& TaskBoard::Post(stored::Task task) {
  stored::Progress& progress = dossier_.progress;
  task.set_id(progress.last_task_id() + 1);
  progress.set_last_task_id(task.id());
  // A search that ended and was reopened draws the same numbers as one that never ended.
  const bool closing = task.selection_id() != 0 || task.kind() == v1::TASK_KIND_AUDIT;
  if (closing) progress.set_closing_tasks(progress.closing_tasks() + 1);
  task.set_number(closing ? kFirstClosingNumber + task.id() : task.id() - progress.closing_tasks());
  dossier_.dirty = true;
  dossier_.journal().PutTask(dossier_.id(), task);
  return Add(task);
}

void TaskBoard::Replace(stored::Task task) {
  Close(task.id());
  task.clear_faults();
  task.clear_losses();
  task.clear_retry_time();
  Post(std::move(task));
}

const stored::Task* TaskBoard::NextForStage(int stage, bool urgent) const {
  return Next({urgent ? Line::kUrgent : Line::kStage, stage, ""}, Any);
}

const stored::Task* TaskBoard::NextBaseline(int stage) const {
  return Next({Line::kBaseline, stage, ""}, Any);
}

const stored::Task* TaskBoard::NextGeneration(const std::string& generator) const {
  return Next({Line::kGenerator, 0, generator}, Any);
}

const stored::Task* TaskBoard::NextJudgement(Test suits) const {
  return Next({Line::kJudge, 0, ""}, suits);
}

void TaskBoard::Hold(const stored::Lease& lease) {
  const auto found = open_.find(lease.task().id());
  if (found == open_.end()) return;
  Count(found->second, -1);
  found->second.lease_id = lease.id();
  Count(found->second, 1);
  waiting_[QueueOf(lease.task())].erase(lease.task().id());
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
  dossier_.dirty = true;
  return true;
}

void TaskBoard::CloseAll(Test matches) {
  std::vector<int64_t> ids;
  for (const auto& [id, open] : open_) {
    if (matches(open.task)) ids.push_back(id);
  }
  for (const int64_t id : ids) Close(id);
}

std::vector<stored::Task> TaskBoard::All() const {
  std::vector<stored::Task> tasks;
  tasks.reserve(open_.size());
  for (const auto& [id, open] : open_) tasks.push_back(open.task);
  return tasks;
}

const stored::Task* TaskBoard::FindUrgent(Test matches) const {
  const auto found = std::ranges::find_if(urgent_, [&](int64_t id) { return matches(Get(id)); });
  return found == urgent_.end() ? nullptr : &Get(*found);
}

int64_t TaskBoard::manual() const {
  int64_t count = 0;
  for (const Tally& tally : tallies_) count += tally.manual;
  return count;
}

int64_t TaskBoard::WaitingFor(int stage) const {
  const auto found = waiting_.find({Line::kStage, stage, ""});
  return found == waiting_.end() ? 0 : std::ssize(found->second);
}

int64_t TaskBoard::ManualIn(int stage) const {
  return manual_in_.contains(stage) ? manual_in_.at(stage) : 0;
}

absl::Time TaskBoard::NextRetry() {
  retry_times_.erase(retry_times_.begin(), retry_times_.upper_bound(dossier_.world.now));
  return retry_times_.empty() ? absl::InfiniteFuture() : *retry_times_.begin();
}

TaskBoard::Queue TaskBoard::QueueOf(const stored::Task& task) {
  if (task.has_manual()) return {Line::kPerson, 0, ""};
  if (IsGeneration(task)) return {Line::kGenerator, 0, task.expansion().generator()};
  if (!IsForStage(task)) return {Line::kJudge, 0, ""};
  if (task.kind() == v1::TASK_KIND_BASELINE) return {Line::kBaseline, task.stage(), ""};
  return {task.urgent() ? Line::kUrgent : Line::kStage, task.stage(), ""};
}

const stored::Task& TaskBoard::Add(const stored::Task& task) {
  if (task.has_retry_time()) retry_times_.insert(FromProto(task.retry_time()));
  if (task.urgent()) urgent_.insert(task.id());
  waiting_[QueueOf(task)].insert(task.id());
  const Open& open = open_[task.id()] = {task};
  Count(open, 1);
  return open.task;
}

bool TaskBoard::Remove(int64_t id) {
  const auto found = open_.find(id);
  if (found == open_.end()) return false;
  Count(found->second, -1);
  waiting_[QueueOf(found->second.task)].erase(id);
  urgent_.erase(id);
  open_.erase(found);
  return true;
}

void TaskBoard::Count(const Open& open, int change) {
  Tally& tally = tallies_[open.task.kind()];
  tally.open += change;
  if (open.task.has_manual()) {
    tally.manual += change;
    if (open.task.kind() == v1::TASK_KIND_VERIFY) manual_in_[open.task.stage()] += change;
  } else if (open.lease_id != 0) {
    tally.held += change;
  }
}

const stored::Task* TaskBoard::Next(const Queue& queue, Test suits) const {
  const auto found = waiting_.find(queue);
  if (found == waiting_.end()) return nullptr;
  for (const int64_t id : found->second) {
    const stored::Task& task = Get(id);
    if (FromProto(task.retry_time()) <= dossier_.world.now && suits(task)) return &task;
  }
  return nullptr;
}

}  // namespace coppice

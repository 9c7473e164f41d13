#include "server/engine/engine.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <future>

#include "base/errors.h"
#include "base/limits.h"
#include "base/times.h"

namespace coppice {
namespace {

constexpr size_t kMaxQueuedJobs = 50'000;
constexpr size_t kMaxQueuedBytes = 256 * kMiB;
// Keeps each commit short, so that heartbeats pass while a large bundle is written.
constexpr size_t kMaxGroupJobs = 1000;
constexpr size_t kMaxGroupBytes = 4 * kMiB;
// Loading the core is costly, so a failing disk is not tried again for each request.
constexpr absl::Duration kPauseAfterFailure = absl::Milliseconds(500);

absl::Status ShuttingDown() {
  return Error(v1::ERROR_REASON_SHUTTING_DOWN, "the daemon is stopping");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Start(storage::Database& database) {
  std::unique_ptr<Engine> engine(new Engine(database));
  std::vector<Job> none;
  RETURN_IF_ERROR(engine->Commit(none, false));
  engine->writer_ = std::thread(&Engine::Run, engine.get());
  return engine;
}

Engine::~Engine() { Stop(); }

void Engine::Post(Command command, size_t bytes, Done done) {
  Enqueue({Change{std::move(command), std::move(done), {}}, bytes});
}

absl::Status Engine::Call(Command command, size_t bytes) {
  const auto answer = std::make_shared<std::promise<absl::Status>>();
  Post(std::move(command), bytes,
       [answer](absl::Status status) { answer->set_value(std::move(status)); });
  return answer->get_future().get();
}

void Engine::Park(Poll poll, size_t bytes) { Enqueue({std::move(poll), bytes}); }

void Engine::DismissPoll(int64_t id) { Enqueue({Dismissal{id}}); }

bool Engine::AwaitEvent(int64_t cursor, absl::Duration timeout) {
  const absl::MutexLock lock(&mutex_);
  if (cursor_ <= cursor && !stopping_) committed_.WaitWithTimeout(&mutex_, timeout);
  return !stopping_;
}

absl::Status Engine::Health() {
  const absl::MutexLock lock(&mutex_);
  return stopping_ ? ShuttingDown() : health_;
}

Engine::Effort Engine::effort() {
  const absl::MutexLock lock(&mutex_);
  return effort_;
}

void Engine::Stop() {
  {
    const absl::MutexLock lock(&mutex_);
    stopping_ = true;
    queued_.Signal();
    committed_.SignalAll();
  }
  if (writer_.joinable()) writer_.join();
}

void Engine::Enqueue(Job job) {
  absl::Status refusal;
  {
    const absl::MutexLock lock(&mutex_);
    if (stopping_) {
      refusal = ShuttingDown();
    } else if (queue_.size() >= kMaxQueuedJobs || queued_bytes_ >= kMaxQueuedBytes) {
      refusal = Error(v1::ERROR_REASON_OVERLOADED, "too many changes are waiting for the disk");
    } else {
      queued_bytes_ += job.bytes;
      queue_.push_back(std::move(job));
      queued_.Signal();
      return;
    }
  }
  Fail(job, refusal);
}

void Engine::Fail(Job& job, const absl::Status& status) {
  if (const auto* change = std::get_if<Change>(&job.what)) change->done(status);
  if (const auto* poll = std::get_if<Poll>(&job.what); poll != nullptr && poll->done)
    poll->done(status);
}

void Engine::Run() {
  for (bool more = true; more;) {
    std::vector<Job> group;
    more = TakeGroup(group);
    const absl::Status commit = Commit(group, !more);
    for (Job& job : group) {
      if (!commit.ok()) {
        Fail(job, commit);
      } else if (const auto* change = std::get_if<Change>(&job.what)) {
        change->done(change->status);
      }
    }
    polls_.Reply(commit);
    if (!commit.ok()) polls_.FailAll(commit);
  }
  polls_.FailAll(ShuttingDown());
}

bool Engine::TakeGroup(std::vector<Job>& group) {
  absl::Time wake =
      core_ == nullptr ? refuse_until_ : std::min(core_->NextWake(), polls_.NextDeadline());
  const absl::MutexLock lock(&mutex_);
  if (!health_.ok()) wake = std::min(wake, std::max(next_probe_, refuse_until_));
  if (queue_.empty() && !stopping_) queued_.WaitWithTimeout(&mutex_, wake - Now());
  for (size_t bytes = 0;
       !queue_.empty() && bytes < kMaxGroupBytes && group.size() < kMaxGroupJobs;) {
    bytes += queue_.front().bytes;
    queued_bytes_ -= queue_.front().bytes;
    group.push_back(std::move(queue_.front()));
    queue_.pop_front();
  }
  return !stopping_ || !queue_.empty();
}

absl::Status Engine::Commit(std::vector<Job>& group, bool closing) {
  const absl::Time now = Now();
  if (now < refuse_until_) return Health();
  const int64_t rows_before = database_.writer().RowsChanged();
  int64_t cursor = 0;
  absl::Status status = database_.Write([&] {
    if (core_ == nullptr) core_ = std::make_unique<Core>(database_.journal(), now);
    core_->Advance(now);
    for (Job& job : group) Apply(job);
    core_->Expire();
    if (!closing) polls_.Serve(*core_);
    core_->Flush(closing);
    cursor = database_.journal().Cursor();
  });
  const bool wrote = status.ok() && (database_.writer().RowsChanged() != rows_before || Probe());

  const absl::MutexLock lock(&mutex_);
  effort_ = {effort_.commits + 1, effort_.time + (Now() - now)};
  if (!status.ok()) {
    if (health_.ok())
      spdlog::error("writes are refused until the database works again: {}", MessageOf(status));
    health_ = status;
    core_.reset();
    refuse_until_ = Now() + kPauseAfterFailure;
    return status;
  }
  if (!health_.ok() && wrote) {
    spdlog::info("the database works again");
    health_ = absl::OkStatus();
  }
  if (std::exchange(cursor_, cursor) != cursor) committed_.SignalAll();
  return status;
}

// A load balancer keeps callers away from a daemon that is unwell, so it must find out by itself.
bool Engine::Probe() {
  if (Now() < next_probe_ || ReasonOf(Health()) != v1::ERROR_REASON_STORAGE_FAILED) return false;
  next_probe_ = Now() + kPauseAfterFailure;
  return database_.Probe().ok();
}

void Engine::Apply(Job& job) {
  if (auto* change = std::get_if<Change>(&job.what)) {
    change->status = change->command(*core_);
  } else if (auto* poll = std::get_if<Poll>(&job.what)) {
    const absl::Status first = poll->first ? poll->first(*core_) : absl::OkStatus();
    poll->first = nullptr;
    // From here on the parked polls answer it.
    first.ok() ? polls_.Park(*core_, std::exchange(*poll, {}))
               : polls_.Refuse(std::exchange(*poll, {}), first);
  } else {
    polls_.Dismiss(std::get<Dismissal>(job.what).poll_id);
  }
}

}  // namespace coppice

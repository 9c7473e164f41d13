#include "server/engine/parked_polls.h"

#include "absl/strings/str_cat.h"
#include "base/hash.h"
#include "base/times.h"

namespace coppice {
namespace {

std::string KeyOf(const v1::AcquireTaskRequest& request) {
  return absl::StrCat(request.worker().name(), "\n", request.worker().instance(), "\n",
                      request.request_id());
}

}  // namespace

void ParkedPolls::Park(Core& core, Poll poll) {
  // A worker that asks again has given up on its earlier call.
  if (const auto earlier = by_request_.find(KeyOf(poll.request)); earlier != by_request_.end())
    Dismiss(earlier->second);
  const absl::Time deadline = core.now() + FromProto(poll.request.wait());
  const auto worker = core.FindWorker(poll.request.worker(), deadline);
  if (!worker.ok()) {
    answers_.emplace_back(std::move(poll.done), worker.status());
  } else if (auto granted = core.Regrant(poll.request)) {
    answers_.emplace_back(std::move(poll.done), std::move(granted));
  } else {
    const int64_t id = poll.id;
    pools_[(*worker)->pool].insert(id);
    deadlines_.emplace(deadline, id);
    by_request_[KeyOf(poll.request)] = id;
    parked_[id] = {std::move(poll), (*worker)->pool, deadline, RandomId()};
  }
}

void ParkedPolls::Dismiss(int64_t id) {
  if (parked_.contains(id)) Answer(id, std::nullopt);
}

void ParkedPolls::Serve(Core& core) {
  // One pool's grant can make it another's turn.
  for (bool answered = true; answered;) {
    answered = false;
    for (const auto& [pool, ids] : pools_) answered = ServePool(core, pool) || answered;
  }
  while (NextDeadline() <= core.now()) Dismiss(deadlines_.begin()->second);
  std::erase_if(pools_, [](const auto& entry) { return entry.second.empty(); });
}

bool ParkedPolls::ServePool(Core& core, const std::string& pool) {
  const std::set<int64_t>& ids = pools_.at(pool);
  if (ids.empty()) return false;
  const Parked& first = parked_.at(*ids.begin());
  PollResult result = core.Acquire(first.poll.request, first.secret);
  if (result.ok() && !result->has_value()) return false;
  Answer(first.poll.id, std::move(result));
  return true;
}

absl::Time ParkedPolls::NextDeadline() const {
  return deadlines_.empty() ? absl::InfiniteFuture() : deadlines_.begin()->first;
}

void ParkedPolls::Reply(const absl::Status& commit) {
  for (auto& [done, result] : answers_) done(commit.ok() ? std::move(result) : commit);
  answers_.clear();
}

void ParkedPolls::FailAll(const absl::Status& status) {
  while (!parked_.empty()) Dismiss(parked_.begin()->first);
  Reply(status);
}

void ParkedPolls::Answer(int64_t id, PollResult result) {
  auto entry = parked_.extract(id);
  Parked& parked = entry.mapped();
  pools_.at(parked.pool).erase(id);
  deadlines_.erase({parked.deadline, id});
  by_request_.erase(KeyOf(parked.poll.request));
  answers_.emplace_back(std::move(parked.poll.done), std::move(result));
}

}  // namespace coppice

#include "client/cli/local_search.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <functional>

#include "base/enums.h"
#include "base/errors.h"
#include "base/text.h"
#include "base/times.h"
#include "client/cli/progress.h"
#include "client/cli/server_flags.h"

namespace coppice {
namespace {

constexpr absl::Duration kTick = absl::Milliseconds(10);
constexpr absl::Duration kRedrawInterval = absl::Milliseconds(200);
constexpr absl::Duration kGraceForCalls = absl::Seconds(5);
constexpr absl::Duration kPatienceWithDisk = absl::Seconds(5);

}  // namespace

LocalSearch::LocalSearch(Daemon& daemon, std::string problem, Options options)
    : daemon_(daemon),
      client_(OwnChannel(daemon)),
      problem_(std::move(problem)),
      options_(std::move(options)) {
  options_.workers.offer.add_problems(problem_);
  options_.workers.shortcut = std::bind_front(&Daemon::Report, &daemon_);
}

// An owner who pauses it over the network may resume it too.
bool LocalSearch::IsOver(const v1::Summary& summary) const {
  if (summary.state() == v1::PROBLEM_STATE_RUNNING)
    return summary.awaits_person() && !options_.listens;
  return summary.pause_reason() != v1::PAUSE_REASON_OWNER;
}

absl::StatusOr<v1::Summary> LocalSearch::Run(StopSignals& signals) {
  ASSIGN_OR_RETURN(const v1::GetSummaryResponse start, Refresh());
  if (start.summary().state() == v1::PROBLEM_STATE_FINISHED) return start.summary();
  for (const v1::Warning& warning : start.summary().warnings())
    spdlog::warn("{}", OneLine(warning.message(), 1000));
  absl::Status status = client_.Send(About<v1::ResumeProblemRequest>(problem_)).status();
  if (ReasonOf(status) == v1::ERROR_REASON_PROBLEM_FINISHED) status = absl::OkStatus();
  if (status.ok()) status = StartWorkers();
  if (status.ok()) status = Watch(signals, start.cursor());

  // Does nothing to a search that has finished, or has paused by itself. One that waits for a
  // person keeps running, or its tasks could not be taken.
  auto pause = About<v1::PauseProblemRequest>(problem_);
  pause.set_message(status.ok() ? "interrupted" : ToUtf8(status.message()));
  const auto now = Refresh();
  if (!now.ok() || !now->summary().awaits_person()) client_.Send(pause).IgnoreError();
  // Nobody has asked a search that paused by itself to hurry, and a model may think for minutes.
  const bool by_fault = now.ok() && now->summary().pause_reason() == v1::PAUSE_REASON_FAULT;
  StopWorkers(signals, by_fault && signal_ == 0 ? absl::InfiniteDuration() : kGraceForCalls);
  const auto end = Refresh();
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(end.status());
  return end->summary();
}

absl::Status LocalSearch::StartWorkers() {
  // The names are the same each time, which frees at once the tasks of a run that was killed.
  for (const v1::Role role : options_.roles) {
    LocalWorker::Options own = options_.workers;
    own.offer.set_role(role);
    own.name = "run-" + Word(role);
    if (role == v1::ROLE_VERIFY)
      own.slots = static_cast<int>(options_.verify_slots.value_or(own.slots));
    ASSIGN_OR_RETURN(auto worker, LocalWorker::Start(OwnChannel(daemon_), own));
    (role == v1::ROLE_VERIFY ? verifier_ : callers_.emplace_back()) = std::move(worker);
  }
  return absl::OkStatus();
}

absl::Status LocalSearch::WorkersFailure() const {
  absl::Status failure = verifier_->failure();
  for (const auto& caller : callers_) failure.Update(caller->failure());
  return failure;
}

absl::Status LocalSearch::Watch(StopSignals& signals, int64_t cursor) {
  Progress progress;
  std::atomic<bool> state_changed = false;
  const std::jthread events([&](const std::stop_token& stop) {
    auto request = About<v1::StreamEventsRequest>(problem_);
    request.set_after_cursor(cursor);
    request.set_follow(true);
    client_
        .StreamEvents(request, stop,
                      [&](const v1::Event& event) {
                        progress.Note(event);
                        if (options_.on_event) options_.on_event(event);
                        if (event.has_state_changed()) state_changed = true;
                      })
        .IgnoreError();
  });

  absl::Time next_redraw = Now() + kTick;
  absl::Time last_healthy = Now();
  while ((signal_ = signals.Wait(kTick)) == 0) {
    const bool changed = state_changed.exchange(false);
    if (!changed && Now() < next_redraw) continue;
    next_redraw = Now() + kRedrawInterval;
    ASSIGN_OR_RETURN(const v1::GetSummaryResponse now, Refresh());
    // Through the stream if possible, so that the events before the end have been shown.
    if (IsOver(now.summary()) &&
        (changed || now.summary().awaits_person() ||
         Now() > FromProto(now.summary().update_time()) + absl::Seconds(1)))
      break;
    progress.Update(now.summary());
    RETURN_IF_ERROR(WorkersFailure());
    if (const auto done = options_.is_done ? options_.is_done() : false; !done.ok() || *done)
      return done.status();
    if (daemon_.Health().ok()) last_healthy = Now();
    if (Now() > last_healthy + kPatienceWithDisk) return daemon_.Health();
  }
  return absl::OkStatus();
}

// A verification is free to do again. A model call is paid for, so it gets a moment.
void LocalSearch::StopWorkers(StopSignals& signals, absl::Duration grace) {
  const auto have_ended = [&](absl::Duration wait) {
    return std::ranges::all_of(callers_,
                               [&](const auto& caller) { return caller->AwaitEnd(wait); });
  };
  for (const auto& caller : callers_) caller->Drain();
  verifier_.reset();
  if (!have_ended(absl::Milliseconds(200))) {
    spdlog::info("waiting {}for the calls in flight; Ctrl-C drops them",
                 grace == kGraceForCalls ? "up to 5 s " : "");
    const absl::Time limit = Now() + grace;
    while (Now() < limit && !have_ended(kTick) && signals.Wait(kTick) == 0) {
    }
  }
  callers_.clear();
}

absl::StatusOr<v1::GetSummaryResponse> LocalSearch::Refresh() {
  ASSIGN_OR_RETURN(v1::GetSummaryResponse response,
                   client_.Send(About<v1::GetSummaryRequest>(problem_)));
  const int64_t best = response.summary().best().id();
  if (best == best_written_ || options_.best_file.empty()) return response;
  RETURN_IF_ERROR(WriteBest(client_, problem_, best, options_.best_file));
  best_written_ = best;
  return response;
}

absl::Status WriteBest(const SearchClient& client, const std::string& problem, int64_t id,
                       const fs::path& file) {
  if (std::error_code ignored; id == 0) {
    fs::remove(file, ignored);
    return absl::OkStatus();
  }
  auto request = About<v1::GetCandidateRequest>(problem);
  request.set_id(id);
  ASSIGN_OR_RETURN(const v1::GetCandidateResponse best, client.Send(request));
  return ReplaceFile(file, best.candidate().content());
}

}  // namespace coppice

#include "client/cli/local_search.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>

#include "base/errors.h"
#include "base/text.h"
#include "base/times.h"
#include "client/cli/progress.h"

namespace coppice {
namespace {

constexpr absl::Duration kTick = absl::Milliseconds(10);
constexpr absl::Duration kRedrawInterval = absl::Milliseconds(200);
constexpr absl::Duration kGraceForCalls = absl::Seconds(5);
constexpr absl::Duration kPatienceWithDisk = absl::Seconds(5);

// An owner who pauses it over the network may resume it too.
bool IsOver(const v1::Summary& summary) {
  return summary.state() != v1::PROBLEM_STATE_RUNNING &&
         summary.pause_reason() != v1::PAUSE_REASON_OWNER;
}

}  // namespace

LocalSearch::LocalSearch(Daemon& daemon, const v1::Problem& problem, LocalWorker::Options options,
                         fs::path best_file)
    : daemon_(daemon),
      client_({daemon.InProcessChannel()}),
      problem_(problem.name()),
      needs_judge_(problem.memory().has_advice() ||
                   std::ranges::any_of(problem.stages(), &v1::Stage::has_rubric)),
      options_(std::move(options)),
      best_file_(std::move(best_file)) {
  options_.problems = {problem_};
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

  // Does nothing to a search that has finished, or has paused by itself.
  auto pause = About<v1::PauseProblemRequest>(problem_);
  pause.set_message(status.ok() ? "interrupted" : ToUtf8(status.message()));
  client_.Send(pause).IgnoreError();
  StopWorkers(signals);
  const auto end = Refresh();
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(end.status());
  return end->summary();
}

absl::Status LocalSearch::StartWorkers() {
  // The names are the same each time, which frees at once the tasks of a run that was killed.
  const Channel channel = {daemon_.InProcessChannel()};
  options_.role = v1::ROLE_VERIFY;
  options_.name = "run-verify";
  ASSIGN_OR_RETURN(verifier_, LocalWorker::Start(channel, options_));
  options_.role = v1::ROLE_GENERATE;
  options_.name = "run-generate";
  ASSIGN_OR_RETURN(auto generator, LocalWorker::Start(channel, options_));
  callers_.push_back(std::move(generator));
  if (!needs_judge_) return absl::OkStatus();
  options_.role = v1::ROLE_JUDGE;
  options_.name = "run-judge";
  ASSIGN_OR_RETURN(auto judge, LocalWorker::Start(channel, options_));
  callers_.push_back(std::move(judge));
  return absl::OkStatus();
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
        (changed || Now() > FromProto(now.summary().update_time()) + absl::Seconds(1)))
      break;
    progress.Update(now.summary());
    RETURN_IF_ERROR(verifier_->failure());
    for (const auto& caller : callers_) RETURN_IF_ERROR(caller->failure());
    if (daemon_.Health().ok()) last_healthy = Now();
    if (Now() > last_healthy + kPatienceWithDisk) return daemon_.Health();
  }
  return absl::OkStatus();
}

// A verification is free to do again. A model call is paid for, so it gets a moment.
void LocalSearch::StopWorkers(StopSignals& signals) {
  const auto have_ended = [&](absl::Duration wait) {
    return std::ranges::all_of(callers_,
                               [&](const auto& caller) { return caller->AwaitEnd(wait); });
  };
  for (const auto& caller : callers_) caller->Drain();
  verifier_.reset();
  if (!have_ended(absl::Milliseconds(200))) {
    spdlog::info("waiting up to 5 s for the calls in flight; Ctrl-C drops them");
    const absl::Time limit = Now() + kGraceForCalls;
    while (Now() < limit && !have_ended(kTick) && signals.Wait(kTick) == 0) {
    }
  }
  callers_.clear();
}

absl::StatusOr<v1::GetSummaryResponse> LocalSearch::Refresh() {
  ASSIGN_OR_RETURN(v1::GetSummaryResponse response,
                   client_.Send(About<v1::GetSummaryRequest>(problem_)));
  const int64_t best = response.summary().best().id();
  if (best == best_written_) return response;
  if (std::error_code ignored; best == 0) {
    // It was vetoed, and no other is left.
    fs::remove(best_file_, ignored);
  } else {
    auto request = About<v1::GetCandidateRequest>(problem_);
    request.set_id(best);
    ASSIGN_OR_RETURN(const v1::GetCandidateResponse winner, client_.Send(request));
    RETURN_IF_ERROR(ReplaceFile(best_file_, winner.candidate().content()));
  }
  best_written_ = best;
  return response;
}

}  // namespace coppice

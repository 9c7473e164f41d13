#include "client/cli/side_work.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/text.h"
#include "client/cli/local_search.h"
#include "spdlog/spdlog.h"

namespace coppice {

void SideWork::Declare(Flags& flags) {
  flags.Text("--api-base", "URL", run_.api_base, "With --db: the endpoint of every model");
  flags.Number("--workers", run_.workers, 1, 1024,
               "With --db: tasks at once. Default: the cores, up to 4");
  run_.sandbox.Declare(flags);
}

absl::Status SideWork::Finish(const Session& session, const std::vector<v1::Role>& roles,
                              const std::function<absl::StatusOr<bool>()>& is_done) {
  constexpr absl::Duration kPollInterval = absl::Milliseconds(200);
  const absl::Status stopped =
      absl::CancelledError("stopped; what was begun is kept, and goes on with the search");
  ASSIGN_OR_RETURN(bool done, is_done());
  ASSIGN_OR_RETURN(auto now, session.client.Send(About<v1::GetProblemRequest>(session.problem)));
  // A fault may have come from work that this command has just replaced.
  const bool faulty = now.summary().pause_reason() == v1::PAUSE_REASON_FAULT;
  if (done && faulty && session.own_daemon == nullptr) return absl::OkStatus();
  if ((!done || faulty) && session.own_daemon != nullptr) {
    run_.database = session.database;
    LocalWorker::Options options = run_.WorkerOptions(now.problem());
    const absl::Cleanup tidy = [&] { StateFolder::RemoveAllButResults(options.state_folder); };
    LocalSearch search(*session.own_daemon, session.problem,
                       {.workers = options, .roles = roles, .is_done = is_done});
    ASSIGN_OR_RETURN(*now.mutable_summary(), search.Run(*signals_));
    if (search.signal() != 0) return stopped;
    done = true;
  }
  for (std::string said; !done && now.summary().state() == v1::PROBLEM_STATE_RUNNING &&
                         !now.summary().awaits_person();) {
    const std::string waiting = absl::StrJoin(now.summary().waiting_for_workers(), "; ");
    if (std::exchange(said, waiting) != waiting && !waiting.empty())
      spdlog::info("waiting: {}", Printable(waiting));
    if (signals_->Wait(kPollInterval) != 0) return stopped;
    ASSIGN_OR_RETURN(const auto polled,
                     session.client.Send(About<v1::GetSummaryRequest>(session.problem)));
    *now.mutable_summary() = polled.summary();
    ASSIGN_OR_RETURN(done, is_done());
  }
  const v1::PauseReason pause = now.summary().pause_reason();
  if (pause == v1::PAUSE_REASON_FAULT || pause == v1::PAUSE_REASON_INVALID_PROBLEM)
    return absl::AbortedError(now.summary().state_message());
  if (!done && pause == v1::PAUSE_REASON_OWNER)
    spdlog::info("the problem is paused, so this goes on once it is resumed");
  return RefreshBestFile(session);
}

absl::Status RefreshBestFile(const Session& session) {
  if (session.own_daemon == nullptr) return absl::OkStatus();
  v1::ListProblemsRequest first;
  first.set_page_size(1);
  ASSIGN_OR_RETURN(const auto problems, session.client.Send(first));
  ASSIGN_OR_RETURN(const auto now,
                   session.client.Send(About<v1::GetProblemRequest>(session.problem)));
  const fs::path file =
      session.database.parent_path() / ("best" + now.problem().candidate().suffix());
  // Of several problems in one database, the first is the one that the folder was made for.
  std::error_code error;
  if (session.database.filename() != "coppice.db" ||
      problems.summaries(0).name() != session.problem || !fs::exists(file, error))
    return absl::OkStatus();
  return WriteBest(session.client, session.problem, now.summary().best().id(), file);
}

}  // namespace coppice

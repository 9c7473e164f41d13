#include "client/cli/local_run.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "base/errors.h"
#include "base/problem/needs.h"
#include "base/text.h"
#include "client/cli/local_search.h"
#include "client/cli/render.h"

namespace coppice {
namespace {

// More would only spend a model's rate limit faster, and each choice would see fewer results.
constexpr int64_t kMostWorkersByDefault = 4;

// The user is both the owner and the operator, so the problem may have all that it asks for.
LocalWorker::Options WorkerOptions(const LocalRun& run, const ProblemFile& loaded) {
  const fs::path database = RealPath(run.database);
  LocalWorker::Options options;
  options.slots = static_cast<int>(
      run.workers.value_or(std::min(std::ssize(Hardware::OwnCores()), kMostWorkersByDefault)));
  for (const std::string& permission : kPermissions)
    options.labels.push_back(PermissionLabel(permission));
  if (run.listen.empty()) {
    for (const v1::Stage& stage : loaded.problem.stages())
      options.labels.insert(options.labels.end(), stage.labels().begin(), stage.labels().end());
  }
  options.state_folder = database.string() + ".work";
  options.endpoint.api_base = run.api_base;
  options.sandbox = {
      .kind = run.sandbox.kind(),
      .hidden = {loaded.folder, RealPath(run.out), database, database.string() + "-wal"},
      .trust_program_paths = true};
  return options;
}

absl::StatusOr<int> Conclude(const ProblemFile& loaded, const v1::Summary& summary, int signal) {
  if (summary.pause_reason() == v1::PAUSE_REASON_INVALID_PROBLEM)
    return loaded.Locate(Error(v1::ERROR_REASON_INVALID_PROBLEM, summary.state_message()));
  if (summary.pause_reason() == v1::PAUSE_REASON_FAULT) {
    return absl::AbortedError(
        summary.state_message() +
        "\nNothing is lost. Once that is mended, run the same command again to resume.");
  }
  if (summary.state() == v1::PROBLEM_STATE_FINISHED)
    return summary.has_best() && !summary.best().unaudited() ? kSuccess : kNothingPassed;
  spdlog::info("stopped; run the same command again to resume");
  return 128 + signal;
}

}  // namespace

absl::StatusOr<int> LocalRun::Run(const ProblemFile& loaded) const {
  StopSignals signals;
  RETURN_IF_ERROR(MakeFolders(best.parent_path()));
  ASSIGN_OR_RETURN(const auto daemon, Daemon::Start({.database = database, .listen = listen}));
  if (!listen.empty()) spdlog::info("listening on {}", daemon->address());
  const SearchClient client({daemon->InProcessChannel()});
  ASSIGN_OR_RETURN(const auto submitted, Submit(client, loaded, rescore));
  std::error_code error;
  // Its score is void, or it is the winner of a search that this database knows nothing of.
  if ((submitted.rescored() || submitted.created()) && fs::exists(best, error)) {
    fs::rename(best, best.string() + "~", error);
    spdlog::info("the earlier winner is kept as {}~", best.string());
  }
  if (!submitted.created() && submitted.summary().state() != v1::PROBLEM_STATE_FINISHED)
    spdlog::info("resuming: {}", CountsText(submitted.summary()));

  const LocalWorker::Options options = WorkerOptions(*this, loaded);
  const absl::Cleanup tidy = [&] { StateFolder::RemoveAllButResults(options.state_folder); };
  LocalSearch search(*daemon, loaded.problem, options, best);
  ASSIGN_OR_RETURN(const v1::Summary summary, search.Run(signals));
  PrintSummary(summary, json);
  if (!json)
    Print(Row(summary.best().unaudited() ? "finalist" : "winner",
              summary.has_best() ? best.string() : ""));
  RETURN_IF_ERROR(afterwards(client, summary));
  if (!json) Print(Row("more", "coppice tree --db " + ShellWord(database.string())));
  return Conclude(loaded, summary, search.signal());
}

}  // namespace coppice

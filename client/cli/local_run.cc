#include "client/cli/local_run.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "base/errors.h"
#include "base/problem/needs.h"
#include "base/text.h"
#include "client/cli/local_search.h"
#include "client/cli/render.h"
#include "client/cli/render_selection.h"
#include "client/cli/server_flags.h"

namespace coppice {
namespace {

// More would only spend a model's rate limit faster, and each choice would see fewer results.
constexpr int64_t kMostWorkersByDefault = 4;

absl::Status PrintWinner(const SearchClient& client, const v1::Summary& summary, bool json,
                         const fs::path& file) {
  const v1::Best& best = summary.best();
  if (best.has_selection_id()) {
    auto request = About<v1::GetSelectionRequest>(summary.name());
    request.set_id(best.selection_id());
    ASSIGN_OR_RETURN(const auto found, client.Send(request));
    json ? Remark(CautionsText(found.selection())) : Print(EvidenceText(found.selection()));
  }
  const bool stands = !best.unaudited() && !best.unapproved() && !summary.awaits_person();
  if (!json && summary.has_best()) Print(Row(stands ? "winner" : "finalist", file.string()));
  return absl::OkStatus();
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
    return summary.has_best() && !summary.best().unaudited() && !summary.best().unapproved()
               ? kSuccess
               : kNothingPassed;
  if (summary.awaits_person() && signal == 0) return kAwaitsPerson;
  spdlog::info("stopped; run the same command again to resume");
  return 128 + signal;
}

}  // namespace

void LocalRun::DeclareDashboard(Flags& flags) {
  web.Declare(flags, WebFlags::Usual::kPrivate);
  web.DeclareOff(flags);
}

absl::StatusOr<int> LocalRun::Run(const ProblemFile& loaded) const {
  StopSignals signals;
  RETURN_IF_ERROR(MakeFolders(best.parent_path()));
  ASSIGN_OR_RETURN(
      const auto daemon,
      Daemon::Start({.database = database, .listen = listen, .exposure = web.exposure()}));
  for (const std::string& address : daemon->addresses()) spdlog::info("listening on {}", address);
  ASSIGN_OR_RETURN(const auto dashboard, web.Start(*daemon));
  const SearchClient client(OwnChannel(*daemon));
  ASSIGN_OR_RETURN(const auto submitted, Submit(client, loaded, rescore));
  std::error_code error;
  // Its score is void, or it is the winner of a search that this database knows nothing of.
  if ((submitted.rescored() || submitted.created()) && fs::exists(best, error)) {
    fs::rename(best, best.string() + "~", error);
    spdlog::info("the earlier winner is kept as {}~", best.string());
  }
  if (!submitted.created() && submitted.summary().state() != v1::PROBLEM_STATE_FINISHED)
    spdlog::info("resuming: {}", CountsText(submitted.summary()));
  if (dashboard != nullptr && submitted.summary().state() != v1::PROBLEM_STATE_FINISHED)
    Remark(Row("dashboard", dashboard->url()));

  if (beforehand) RETURN_IF_ERROR(beforehand(client, submitted.summary()));

  LocalWorker::Options options = WorkerOptions(loaded.problem);
  options.sandbox.hidden.insert(options.sandbox.hidden.end(), hidden.begin(), hidden.end());
  options.sandbox.hidden.insert(options.sandbox.hidden.end(), {loaded.folder, RealPath(out)});
  if (!loaded.repository.empty()) options.sandbox.hidden.push_back(loaded.repository);
  const absl::Cleanup tidy = [&] { StateFolder::RemoveAllButResults(options.state_folder); };
  LocalSearch search(*daemon, loaded.problem.name(),
                     {.workers = options,
                      .verify_slots = verifiers,
                      .best_file = best,
                      .listens = !listen.empty() || web.has_address(),
                      .on_event = [&](const v1::Event& event) {
                        if (event_log) event_log->info(EventText(event));
                      }});
  ASSIGN_OR_RETURN(const v1::Summary summary, search.Run(signals));
  if (event_log)
    event_log->info("{}: {}; best: {}", StateText(summary), CountsText(summary), BestText(summary));
  const std::string place = "--db " + ShellWord(database.string());
  if (!quiet) PrintSummary(summary, json);
  if (!quiet) RETURN_IF_ERROR(PrintWinner(client, summary, json, best));
  RETURN_IF_ERROR(afterwards(client, summary));
  if (!quiet && !json) Print(Row("more", "coppice view " + place));
  if (summary.awaits_person())
    Remark(Row("next", NextSteps(summary, database) + "\nThen run the same command again."));
  if (dashboard != nullptr && search.signal() == 0) {
    std::fflush(stdout);
    signals.Wait(dashboard->TimeToLinger());
  }
  return Conclude(loaded, summary, search.signal());
}

LocalWorker::Options LocalRun::WorkerOptions(const v1::Problem& problem) const {
  const fs::path file = RealPath(database);
  LocalWorker::Options options;
  options.slots = static_cast<int>(
      workers.value_or(std::min(std::ssize(Hardware::OwnCores()), kMostWorkersByDefault)));
  for (const std::string& permission : kPermissions)
    options.offer.add_labels(PermissionLabel(permission));
  if (listen.empty()) {
    for (const v1::Stage& stage : problem.stages())
      options.offer.mutable_labels()->MergeFrom(stage.labels());
  }
  options.state_folder = file.string() + ".work";
  options.endpoint.api_base = api_base;
  options.sandbox = {.kind = sandbox.kind(),
                     .hidden = {file, file.string() + "-wal"},
                     .trust_program_paths = true};
  return options;
}

}  // namespace coppice

#include <spdlog/spdlog.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "base/errors.h"
#include "base/problem/needs.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/local_search.h"
#include "client/cli/problem_flags.h"
#include "client/cli/render.h"

namespace coppice {
namespace {

// More would only spend a model's rate limit faster, and each choice would see fewer results.
constexpr int64_t kMostWorkersByDefault = 4;

class Runner : public Command {
 public:
  void Declare(Flags& flags) override {
    problem_.Declare(flags);
    flags.Text("--out", "DIR", out_, "For the winner and the database. Default: coppice-out/NAME");
    flags.Text("--db", "FILE", database_, "Default: DIR/coppice.db");
    flags.Text("--api-base", "URL", api_base_,
               "The model's endpoint. Default: $OPENAI_BASE_URL, or OpenAI's");
    flags.Number(
        "--workers", workers_, 1, 1024,
        "Slots for each role. Default: the cores, up to 4. With 1, a seed repeats a run exactly");
    flags.Address("--listen", listen_, "Also serve gRPC, for more workers and for other commands");
    sandbox_.Declare(flags);
    flags.Switch("--json", json_, "Print the summary as JSON");
  }

  absl::StatusOr<int> Run() override {
    std::vector<fs::path> skipped;
    if (!out_.empty()) skipped.push_back(RealPath(out_));
    ASSIGN_OR_RETURN(ProblemFile loaded,
                     ProblemFile::Load(problem_.location, problem_.overrides, skipped));
    v1::Problem& problem = loaded.problem;
    const fs::path out = out_.empty() ? fs::path("coppice-out") / problem.name() : fs::path(out_);
    const fs::path database = database_.empty() ? out / "coppice.db" : fs::path(database_);
    const fs::path best = out / ("best" + problem.candidate().suffix());
    // With `--out .` the winner lands among the problem's files.
    auto& files = *problem.mutable_files();
    files.erase(std::remove_if(files.begin(), files.end(),
                               [&](const v1::File& file) {
                                 return RealPath(loaded.folder / file.path()) == RealPath(best);
                               }),
                files.end());
    if (listen_.empty()) RETURN_IF_ERROR(loaded.Locate(FitToOneProcess(problem)));

    StopSignals signals;
    RETURN_IF_ERROR(MakeFolders(out));
    ASSIGN_OR_RETURN(const auto daemon, Daemon::Start({.database = database, .listen = listen_}));
    if (!listen_.empty()) spdlog::info("listening on {}", daemon->address());
    ASSIGN_OR_RETURN(const auto submitted,
                     problem_.Submit(SearchClient({daemon->InProcessChannel()}), loaded));
    std::error_code error;
    if (submitted.rescored()) fs::remove(best, error);
    if (!submitted.created() && submitted.summary().state() != v1::PROBLEM_STATE_FINISHED)
      spdlog::info("resuming: {}", CountsText(submitted.summary()));

    const LocalWorker::Options options = WorkerOptions(loaded, out, RealPath(database));
    const absl::Cleanup tidy = [&] { StateFolder::RemoveAllButResults(options.state_folder); };
    LocalSearch search(*daemon, problem.name(), options, best);
    ASSIGN_OR_RETURN(const v1::Summary summary, search.Run(signals));
    PrintSummary(summary, json_);
    if (!json_)
      Print(Row("winner", summary.has_best() ? best.string() : "") +
            Row("more", "coppice tree --db " + ShellWord(database.string())));
    return Conclude(loaded, summary, search.signal());
  }

 private:
  // With no port, no other worker and no candidate can come.
  static absl::Status FitToOneProcess(v1::Problem& problem) {
    constexpr absl::string_view kAdvice =
        "].worker: needs a worker from outside; pass --listen HOST:PORT for it to attach to";
    for (int i = 0; i < problem.stages_size(); ++i) {
      if (!problem.stages(i).worker().empty())
        return Error(v1::ERROR_REASON_INVALID_PROBLEM, "stages[", i, kAdvice);
    }
    for (int i = 0; i < problem.generators_size(); ++i) {
      if (problem.generators(i).has_worker())
        return Error(v1::ERROR_REASON_INVALID_PROBLEM, "generators[", i, kAdvice);
    }
    if (problem.generators().empty()) problem.mutable_budget()->set_candidates(0);
    return absl::OkStatus();
  }

  // The user is both the owner and the operator, so the problem may have all that it asks for.
  LocalWorker::Options WorkerOptions(const ProblemFile& loaded, const fs::path& out,
                                     const fs::path& database) const {
    LocalWorker::Options options;
    options.slots = static_cast<int>(
        workers_.value_or(std::min(std::ssize(Hardware::OwnCores()), kMostWorkersByDefault)));
    for (const std::string& permission : kPermissions)
      options.labels.push_back(PermissionLabel(permission));
    if (listen_.empty()) {
      for (const v1::Stage& stage : loaded.problem.stages())
        options.labels.insert(options.labels.end(), stage.labels().begin(), stage.labels().end());
    }
    options.state_folder = database.string() + ".work";
    options.endpoint.api_base = api_base_;
    options.sandbox = {
        .kind = sandbox_.kind(),
        .hidden = {loaded.folder, RealPath(out), database, database.string() + "-wal"},
        .trust_program_paths = true};
    return options;
  }

  static absl::StatusOr<int> Conclude(const ProblemFile& loaded, const v1::Summary& summary,
                                      int signal) {
    if (summary.pause_reason() == v1::PAUSE_REASON_INVALID_PROBLEM)
      return loaded.Locate(Error(v1::ERROR_REASON_INVALID_PROBLEM, summary.state_message()));
    if (summary.pause_reason() == v1::PAUSE_REASON_FAULT) {
      return absl::AbortedError(
          summary.state_message() +
          "\nNothing is lost. Once that is mended, run the same command again to resume.");
    }
    if (summary.state() == v1::PROBLEM_STATE_FINISHED)
      return summary.has_best() ? kSuccess : kNothingPassed;
    spdlog::info("stopped; run the same command again to resume");
    return 128 + signal;
  }

  ProblemFlags problem_;
  SandboxFlag sandbox_;
  std::string out_;
  std::string database_;
  std::string api_base_;
  std::string listen_;
  std::optional<int64_t> workers_;
  bool json_ = false;
};

}  // namespace

CommandEntry RunCommand() {
  return {"run", "Search, with the daemon and its workers in one process. Run it again to resume",
          "coppice run examples/circle_packing --model gpt-5-mini --candidates 200",
          std::make_unique<Runner>()};
}

}  // namespace coppice

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "base/errors.h"
#include "base/models/table.h"
#include "base/problem/approach.h"
#include "base/problem/selectors.h"
#include "client/cli/commands.h"
#include "client/cli/local_run.h"
#include "client/cli/render.h"

namespace coppice {
namespace {

// The next best of that approach if its best was vetoed; and 0 if no finalist has it.
int64_t WinnerOf(const v1::Approach& approach, const v1::Selection& selection) {
  const auto found = std::ranges::find(
      selection.finalists(), ApproachKey(approach.name()),
      [](const v1::Finalist& finalist) { return ApproachKey(finalist.approach()); });
  return found == selection.finalists().end() ? 0 : found->candidate_id();
}

// The best of each approach that has succeeded, as `best-NAME.SUFFIX`.
absl::Status WriteApproaches(const SearchClient& client, const v1::Problem& problem,
                             const LocalRun& run) {
  std::vector<v1::Approach> found;
  RETURN_IF_ERROR(client.ForEachPage(About<v1::ListApproachesRequest>(problem.name()),
                                     [&](const v1::ListApproachesResponse& page) {
                                       std::copy_if(
                                           page.approaches().begin(), page.approaches().end(),
                                           std::back_inserter(found), [](const v1::Approach& each) {
                                             return each.state() == v1::APPROACH_STATE_SUCCEEDED;
                                           });
                                       return true;
                                     }));
  for (const v1::Approach& approach : found) {
    auto request = About<v1::GetCandidateRequest>(problem.name());
    request.set_id(approach.best_id());
    ASSIGN_OR_RETURN(v1::GetCandidateResponse best, client.Send(request));
    if (!best.candidate().has_score()) {
      const auto last = client.Send(About<v1::GetSelectionRequest>(problem.name()));
      request.set_id(last.ok() ? WinnerOf(approach, last->selection()) : 0);
      if (request.id() == 0) continue;
      ASSIGN_OR_RETURN(best, client.Send(request));
    }
    const fs::path file =
        run.out / absl::StrCat("best-",
                               absl::StrReplaceAll(ApproachKey(approach.name()), {{" ", "-"}}),
                               problem.candidate().suffix());
    RETURN_IF_ERROR(ReplaceFile(file, best.candidate().content()));
    if (!run.json)
      Print(Row("approach", absl::StrCat(file.string(), ", ", OutcomeText(best.candidate()))));
  }
  return absl::OkStatus();
}

class Runner : public Command {
 public:
  void Declare(Flags& flags) override {
    problem_.Declare(flags);
    flags.Text("--out", "DIR", out_, "For the winner and the database. Default: coppice-out/NAME");
    flags.Text("--db", "FILE", database_, "Default: DIR/coppice.db");
    flags.Text("--api-base", "URL", run_.api_base,
               "The endpoint of every model. Default: $OPENAI_BASE_URL, or its provider's");
    flags.Number(
        "--workers", run_.workers, 1, 1024,
        "Slots for each role. Default: the cores, up to 4. With 1, a seed repeats a run exactly");
    flags.Addresses(
        "--listen", run_.listen,
        "Also serve gRPC at HOST:PORT or unix:PATH, for more workers and for other commands");
    run_.DeclareDashboard(flags);
    run_.sandbox.Declare(flags);
    flags.Switch("--json", run_.json, "Print the summary as JSON");
  }

  absl::StatusOr<int> Run() override {
    std::vector<fs::path> skipped;
    if (!out_.empty()) skipped.push_back(RealPath(out_));
    ASSIGN_OR_RETURN(ProblemFile loaded,
                     ProblemFile::Load(problem_.location, problem_.overrides, skipped));
    v1::Problem& problem = loaded.problem;
    run_.out = out_.empty() ? fs::path("coppice-out") / problem.name() : fs::path(out_);
    run_.database = database_.empty() ? run_.out / "coppice.db" : fs::path(database_);
    run_.best = run_.out / ("best" + problem.candidate().suffix());
    run_.rescore = problem_.rescore;
    run_.afterwards = [&](const SearchClient& client, const v1::Summary& summary) {
      return summary.approaches().succeeded() > 0 ? WriteApproaches(client, problem, run_)
                                                  : absl::OkStatus();
    };
    // With `--out .` the winners land among the problem's files.
    const auto is_winner = [&](const v1::File& file) {
      const fs::path path = RealPath(loaded.folder / file.path());
      return path == RealPath(run_.best) ||
             (problem.approaches().distinct() > 0 && path.parent_path() == RealPath(run_.out) &&
              path.filename().string().starts_with("best-"));
    };
    auto& files = *problem.mutable_files();
    files.erase(std::remove_if(files.begin(), files.end(), is_winner), files.end());
    if (run_.listen.empty()) RETURN_IF_ERROR(loaded.Locate(FitToOneProcess(problem)));
    return run_.Run(loaded);
  }

 private:
  // With no port, no other worker and no candidate can come.
  static absl::Status FitToOneProcess(v1::Problem& problem) {
    constexpr absl::string_view kAdvice =
        "].worker: needs a worker from outside; pass --listen HOST:PORT for it to attach to";
    for (int i = 0; i < problem.stages_size(); ++i) {
      if (!problem.stages(i).worker().empty() ||
          problem.stages(i).tournament().judge().has_worker())
        return Error(v1::ERROR_REASON_INVALID_PROBLEM, "stages[", i, kAdvice);
    }
    for (int i = 0; i < problem.generators_size(); ++i) {
      if (problem.generators(i).has_worker())
        return Error(v1::ERROR_REASON_INVALID_PROBLEM, "generators[", i, kAdvice);
    }
    for (int i = 0; i < problem.selection().by_size(); ++i) {
      if (const v1::Judge* judge = JudgeOf(problem.selection().by(i));
          judge != nullptr && judge->has_worker())
        return Error(v1::ERROR_REASON_INVALID_PROBLEM, "selection.by[", i, kAdvice);
    }
    if (problem.generators().empty()) problem.mutable_budget()->set_candidates(0);
    return absl::OkStatus();
  }

  ProblemFlags problem_;
  LocalRun run_;
  std::string out_;
  std::string database_;
};

}  // namespace

CommandEntry RunCommand() {
  return {
      "run", "Search, with the daemon and its workers in one process. Run it again to resume",
      absl::StrCat("coppice run examples/circle_packing --model ", kExampleModel, " --max-cost 1"),
      std::make_unique<Runner>()};
}

}  // namespace coppice

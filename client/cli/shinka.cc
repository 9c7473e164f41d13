#include "absl/strings/str_cat.h"
#include "base/diff.h"
#include "base/errors.h"
#include "base/models/prices.h"
#include "client/cli/commands.h"
#include "client/cli/drop_in_run.h"
#include "client/shinka/models.h"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

// Beside the winner: its parent, the difference, and what the evaluator wrote for it.
absl::Status WriteBestFolder(const SearchClient& client, const v1::Summary& summary,
                             const fs::path& best) {
  const fs::path folder = best.parent_path();
  RemoveTree(folder / "results");
  if (!summary.has_best()) return absl::OkStatus();
  auto request = About<v1::GetCandidateRequest>(summary.name());
  request.set_id(summary.best().id());
  request.set_include_artifacts(true);
  ASSIGN_OR_RETURN(const auto winner, client.Send(request));
  RETURN_IF_ERROR(MakeFolders(folder / "results"));
  for (const v1::Artifact& artifact : winner.artifacts())
    RETURN_IF_ERROR(WriteFile(folder / "results" / artifact.name(), artifact.content()));
  if (!winner.candidate().parent_ids().empty()) request.set_id(winner.candidate().parent_ids(0));
  ASSIGN_OR_RETURN(const auto parent, client.Send(request));
  RETURN_IF_ERROR(
      ReplaceFile(folder / ("original" + best.extension().string()), parent.candidate().content()));
  return ReplaceFile(folder / "edit.diff",
                     UnifiedDiff(parent.candidate().content(), winner.candidate().content()));
}

absl::Status RequirePrices(v1::Problem& problem) {
  if (problem.budget().candidates() == 0) problem.mutable_budget()->clear_cost_usd();
  for (const v1::Generator& generator : problem.generators()) {
    if (problem.budget().has_cost_usd() && generator.has_model() && !HasPrice(generator.model()))
      return absl::InvalidArgumentError(absl::StrCat(
          "the limit on cost cannot be kept without the prices of `", generator.model().name(),
          "`. Give each model's with --price MODEL=INPUT,OUTPUT, in USD per million tokens; or "
          "drop the limit with --set evo.max_api_costs=null"));
  }
  return absl::OkStatus();
}

class ShinkaRunner : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("--task-dir", task_,
                   "A folder with evaluate.py and initial.py, or another initial.*");
    flags.Required("--results_dir,--results-dir", results_,
                   "For the winner and the database. The same one resumes");
    flags.Number("--num_generations,--num-generations", generations_, 1, 1'000'000'000'000,
                 "In all, with the seed as the first");
    flags.Text("--config-fname", "FILE", request_.config,
               "ShinkaEvolve's YAML config, from the task's folder");
    flags.Repeated("--set", "evo.FIELD=VALUE", request_.settings,
                   "One field of `evo`, `db` or `job`. A list is JSON");
    flags.Number("--max-evaluation-jobs", run_.verifiers, 1, 1024,
                 "Evaluations at once. Default: 4");
    flags.Number("--max-proposal-jobs", run_.workers, 1, 1024, "Model calls at once. Default: 6");
    flags.Number("--max-db-workers", database_workers_, 1, 1024, "Has no effect here");
    flags.Switch("--verbose", verbose_, "The default");
    flags.Switch("--no-verbose", quiet_, "Log only warnings");
    flags.Switch("--debug", debug_, "Log more");
    flags.Repeated("--price", "MODEL=INPUT,OUTPUT", request_.prices,
                   "USD per million tokens, in place of the listed price");
    run_.Declare(flags);
  }

  absl::StatusOr<int> Run() override {
    shinka::LoadKeys(".");
    request_.task = task_;
    request_.one_endpoint = !run_.api_base.empty();
    ASSIGN_OR_RETURN(shinka::Config config, shinka::Config::Load(request_));
    v1::Problem& problem = config.source.problem;
    if (generations_) problem.mutable_budget()->set_candidates(*generations_ - 1);
    if (run_.max_cost) problem.mutable_budget()->set_cost_usd(*run_.max_cost);
    RETURN_IF_ERROR(RequirePrices(problem));
    if (quiet_ || !(verbose_ || config.verbose)) spdlog::set_level(spdlog::level::warn);
    if (debug_) spdlog::set_level(spdlog::level::debug);
    run_.out = results_;
    if (std::error_code error; fs::exists(run_.out / "programs.sqlite", error) &&
                               !fs::exists(run_.out / "coppice.db", error))
      return absl::InvalidArgumentError(results_ +
                                        " holds a run of ShinkaEvolve's, which cannot be resumed "
                                        "here; name another --results_dir");
    run_.best = run_.out / "best" / ("main" + config.source.initial.extension().string());
    run_.workers = run_.workers.value_or(config.proposers);
    run_.verifiers = run_.verifiers.value_or(config.evaluators);
    run_.afterwards = [&](const SearchClient& client, const v1::Summary& summary) {
      return WriteBestFolder(client, summary, run_.best);
    };
    return run_.Run(config.source, run_.out / "evolution_run.log");
  }

 private:
  std::string task_;
  std::string results_;
  std::optional<int64_t> generations_;
  std::optional<int64_t> database_workers_;
  bool verbose_ = false;
  bool quiet_ = false;
  bool debug_ = false;
  shinka::Request request_;
  DropInRun run_;
};

}  // namespace

CommandEntry ShinkaCommand() {
  return {"shinka", "Run a task that was written for ShinkaEvolve. Run it again to resume",
          "coppice shinka --task-dir my-task --results_dir results/first --num_generations 50",
          std::make_unique<ShinkaRunner>()};
}

}  // namespace coppice

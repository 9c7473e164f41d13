#include <spdlog/spdlog.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/source/language.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/local_run.h"
#include "client/openevolve/task.h"

namespace coppice {
namespace {

double UnixSeconds(absl::Time time) { return absl::ToDoubleSeconds(time - absl::UnixEpoch()); }

absl::Status WriteBestInfo(const SearchClient& client, const v1::Summary& summary,
                           const fs::path& best) {
  const fs::path file = best.parent_path() / "best_program_info.json";
  if (std::error_code ignored; !summary.has_best()) {
    fs::remove(file, ignored);
    return absl::OkStatus();
  }
  auto request = About<v1::GetLineageRequest>(summary.name());
  request.set_id(summary.best().id());
  v1::Candidate winner;
  int64_t generation = -1;
  RETURN_IF_ERROR(client.ForEachPage(request, [&](const v1::GetLineageResponse& page) {
    if (generation < 0) winner = page.candidates(0);
    generation += page.candidates_size();
    return true;
  }));
  const std::string suffix = best.extension();
  const Json info = {
      {"id", absl::StrCat(winner.id())},
      {"generation", generation},
      {"iteration", winner.id() - 1},
      {"timestamp", UnixSeconds(FromProto(winner.create_time()))},
      {"parent_id",
       winner.parent_ids().empty() ? Json() : Json(absl::StrCat(winner.parent_ids(0)))},
      {"metrics", ToJson(winner)["metrics"]},
      {"language", std::string(LanguageOf(suffix).tags[0])},
      {"saved_at", UnixSeconds(Now())}};
  return ReplaceFile(file, Dump(info, 2) + "\n");
}

class OpenEvolveRunner : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("INITIAL", initial_, "The first program");
    flags.Required("EVALUATOR", evaluator_, "A Python file that defines evaluate(program_path)");
    flags.Text("-c,--config", "FILE", config_, "OpenEvolve's YAML config");
    flags.Text("-o,--output", "DIR", output_, "Default: openevolve_output, beside INITIAL");
    flags.Number("-i,--iterations", iterations_, 0, std::numeric_limits<int64_t>::max(),
                 "Model calls, as a total");
    flags.Text("-t,--target-score", "SCORE", target_, "Stop at this combined_score");
    flags.Choice("-l,--log-level", log_level_, {"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"},
                 "How much is logged");
    flags.Text("--api-base", "URL", run_.api_base, "The models' endpoint");
    flags.Text("--primary-model", "NAME", primary_,
               "With --secondary-model, replaces the config's models");
    flags.Text("--secondary-model", "NAME", secondary_,
               "A second model, for a smaller share of the calls");
    run_.sandbox.Declare(flags);
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(openevolve::Config config, openevolve::Config::Load(config_));
    RETURN_IF_ERROR(Override(config));
    run_.out = output_.empty() ? fs::path(initial_).parent_path() / "openevolve_output"
                               : fs::path(output_);
    ASSIGN_OR_RETURN(const ProblemFile loaded,
                     openevolve::LoadTask({initial_, evaluator_, config_, run_.out}, config));
    if (!config.unused.empty())
      spdlog::warn("these keys have no effect here: {}", absl::StrJoin(config.unused, ", "));
    const std::string level = absl::AsciiStrToUpper(config.log_level);
    spdlog::set_level(IsOneOf(level, {"ERROR", "CRITICAL"}) ? spdlog::level::err
                      : level == "WARNING"                  ? spdlog::level::warn
                                                            : spdlog::get_level());
    // The problem is stored, so it names a variable in place of each key. No other thread runs yet.
    for (const auto& [variable, key] : config.keys)
      setenv(variable.c_str(), key.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)

    run_.database = run_.out / "coppice.db";
    run_.best = run_.out / "best" / ("best_program" + fs::path(initial_).extension().string());
    run_.workers = config.workers;
    run_.rescore = true;
    run_.afterwards = [&](const SearchClient& client, const v1::Summary& summary) {
      return WriteBestInfo(client, summary, run_.best);
    };
    return run_.Run(loaded);
  }

 private:
  absl::Status Override(openevolve::Config& config) const {
    v1::Problem& problem = config.problem;
    if (iterations_) problem.mutable_budget()->set_candidates(*iterations_);
    if (!log_level_.empty()) config.log_level = log_level_;
    if (!primary_.empty() || !secondary_.empty()) problem.clear_generators();
    if (!primary_.empty()) config.AddModel(primary_, config.primary_weight);
    if (!secondary_.empty()) config.AddModel(secondary_, config.secondary_weight);
    if (problem.generators().empty())
      return absl::InvalidArgumentError(
          "no model is named: pass --primary-model, or a --config with `llm.models`");
    if (target_.empty()) return absl::OkStatus();
    const auto target = ParseNumber(target_);
    if (!target)
      return absl::InvalidArgumentError("--target-score: `" + target_ + "` is not a number");
    problem.mutable_objective()->set_target(*target);
    return absl::OkStatus();
  }

  std::string initial_;
  std::string evaluator_;
  std::string config_;
  std::string output_;
  std::optional<int64_t> iterations_;
  std::string target_;
  std::string log_level_;
  std::string primary_;
  std::string secondary_;
  LocalRun run_;
};

}  // namespace

CommandEntry OpenEvolveCommand() {
  return {
      "openevolve", "Run a task that was written for OpenEvolve. Run it again to resume",
      "coppice openevolve initial_program.py evaluator.py --config config.yaml --iterations 200",
      std::make_unique<OpenEvolveRunner>()};
}

}  // namespace coppice

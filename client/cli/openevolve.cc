#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/drop_in_run.h"
#include "client/cli/target.h"
#include "client/openevolve/checkpoint.h"
#include "client/openevolve/output.h"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

// In the output folder: how many iterations came from OpenEvolve.
constexpr char kImported[] = "imported_iterations";

class OpenEvolveRunner : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("INITIAL", initial_, "The first program");
    flags.Required("EVALUATOR", evaluator_, "A Python file that defines evaluate(program_path)");
    flags.Text("-c,--config", "FILE", config_, "OpenEvolve's YAML config");
    flags.Text("-o,--output", "DIR", folder_, "Default: openevolve_output, beside INITIAL");
    flags.Number("-i,--iterations", iterations_, 0, 1'000'000'000'000,
                 "Model calls: as a total, or after the --checkpoint");
    flags.Text("-t,--target-score", "SCORE", target_, "Stop at this combined_score");
    flags.Choice("-l,--log-level", log_level_, {"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"},
                 "How much is logged");
    flags.Text("--checkpoint", "DIR", checkpoint_,
               "Import that run's programs and lineage, and go on from them");
    flags.Switch("--rescore", rescore_,
                 "Evaluate the imported programs again, and do not take their scores");
    flags.Text("--primary-model", "NAME", primary_,
               "With --secondary-model, replaces the config's models");
    flags.Text("--secondary-model", "NAME", secondary_,
               "A second model, for a smaller share of the calls");
    run_.Declare(flags);
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(openevolve::Config config,
                     openevolve::Config::Load({initial_, evaluator_, config_, primary_, secondary_,
                                               run_.policy() == "map_elites"}));
    RETURN_IF_ERROR(Override(config.source.problem));
    const std::string level =
        absl::AsciiStrToUpper(log_level_.empty() ? config.log_level : log_level_);
    spdlog::set_level(IsOneOf(level, {"ERROR", "CRITICAL"}) ? spdlog::level::err
                      : level == "WARNING"                  ? spdlog::level::warn
                                                            : spdlog::get_level());
    output_.folder = run_.out = folder_.empty()
                                    ? fs::path(initial_).parent_path() / "openevolve_output"
                                    : fs::path(folder_);
    output_.suffix = fs::path(initial_).extension();
    if (!absl::SimpleAtoi(ReadFile(run_.out / kImported, kKiB).value_or(""),
                          &output_.earlier_iterations))
      output_.earlier_iterations = 0;
    if (!checkpoint_.empty()) RETURN_IF_ERROR(GoOnFromCheckpoint(config.source));
    run_.best = output_.best_file();
    run_.workers = config.workers;
    run_.afterwards = [&](const SearchClient& client, const v1::Summary& summary) {
      return output_.Write(client, summary, config);
    };
    const fs::path logs = config.log_folder.empty() ? run_.out / "logs" : config.log_folder;
    return run_.Run(config.source, logs / absl::FormatTime("openevolve_%Y%m%d_%H%M%S.log", Now(),
                                                           absl::LocalTimeZone()));
  }

 private:
  absl::Status Override(v1::Problem& problem) const {
    if (iterations_) problem.mutable_budget()->set_candidates(*iterations_);
    if (problem.generators().empty() && problem.budget().candidates() > 0)
      return absl::InvalidArgumentError(
          "no model is named: pass --primary-model, or a --config with `llm.models`");
    if (target_.empty()) return absl::OkStatus();
    const auto target = ParseNumber(target_);
    if (!target)
      return absl::InvalidArgumentError("--target-score: `" + target_ + "` is not a number");
    problem.mutable_objective()->set_target(*target);
    return absl::OkStatus();
  }

  // How many calls this output folder has had.
  int64_t Generated() const {
    Target stored;
    stored.UseDatabase(run_.out / "coppice.db");
    const auto session = stored.Open();
    if (!session.ok()) return 0;
    const auto now = session->client.Send(About<v1::GetSummaryRequest>(session->problem));
    return now.ok() ? now->summary().counts().generated() : 0;
  }

  // The budget counts from the checkpoint, so the same command again resumes, and adds nothing.
  absl::Status GoOnFromCheckpoint(drop_in::Source& source) {
    ASSIGN_OR_RETURN(const auto checkpoint, openevolve::Checkpoint::Open(checkpoint_));
    const int64_t last = checkpoint.last_iteration();
    output_.earlier_iterations = std::max(output_.earlier_iterations, last - Generated());
    v1::Budget& budget = *source.problem.mutable_budget();
    budget.set_candidates(budget.candidates() +
                          std::max<int64_t>(last - output_.earlier_iterations, 0));
    const fs::path folder = RealPath(checkpoint_);
    source.outputs.push_back(folder);
    if (folder.parent_path().filename() == "checkpoints")
      source.outputs.push_back(folder.parent_path().parent_path());
    run_.beforehand = [this, checkpoint](const SearchClient& client, const v1::Summary& summary) {
      RETURN_IF_ERROR(
          ReplaceFile(run_.out / kImported, absl::StrCat(output_.earlier_iterations, "\n")));
      const auto added = checkpoint.Import(client, summary.name(), !rescore_);
      if (added.ok()) spdlog::info("imported {} programs", *added);
      // One of them has met the target.
      return ReasonOf(added.status()) == v1::ERROR_REASON_PROBLEM_FINISHED ? absl::OkStatus()
                                                                           : added.status();
    };
    return absl::OkStatus();
  }

  std::string initial_;
  std::string evaluator_;
  std::string config_;
  std::string folder_;
  std::optional<int64_t> iterations_;
  std::string target_;
  std::string log_level_;
  std::string checkpoint_;
  bool rescore_ = false;
  std::string primary_;
  std::string secondary_;
  openevolve::Output output_;
  DropInRun run_;
};

}  // namespace

CommandEntry OpenEvolveCommand() {
  return {
      "openevolve", "Run a task that was written for OpenEvolve. Run it again to resume",
      "coppice openevolve initial_program.py evaluator.py --config config.yaml --iterations 200",
      std::make_unique<OpenEvolveRunner>()};
}

}  // namespace coppice

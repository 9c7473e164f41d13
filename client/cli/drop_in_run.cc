#include "client/cli/drop_in_run.h"

#include <spdlog/sinks/basic_file_sink.h>

#include <cstdlib>

#include "base/errors.h"
#include "base/units.h"
#include "client/cli/selector_flags.h"
#include "client/cli/service_log.h"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

absl::StatusOr<std::shared_ptr<spdlog::logger>> OpenLog(const fs::path& file) {
  RETURN_IF_ERROR(MakeFolders(file.parent_path()));
  try {
    const auto sink = std::make_shared<spdlog::sinks::basic_file_sink_mt>(file);
    sink->set_pattern(kServiceLogPattern);
    spdlog::default_logger()->sinks().push_back(sink);
    const auto log = std::make_shared<spdlog::logger>("events", sink);
    log->flush_on(spdlog::level::info);
    return log;
  } catch (const spdlog::spdlog_ex& error) {
    return absl::UnavailableError(error.what());
  }
}

}  // namespace

void DropInRun::Declare(Flags& flags) {
  flags.Text("--api-base", "URL", api_base, "The endpoint of every model");
  flags.MaxCost(max_cost);
  flags.Text("--policy", "NAME", policy_, "How parents are chosen, as map_elites. Default: auto");
  flags.Text("--by", "SELECTORS", by_,
             "How the winner is picked. Default: confirm; `score` runs nothing again");
  flags.Switch("--ignore-markers", ignore_markers_,
               "Let changes outside the EVOLVE-BLOCK markers through");
  flags.Switch("--network", network_, "Let the evaluator and the candidates use the network");
  flags.Repeated("--env", "NAME[=VALUE]", variables_, "A variable for them, such as a key");
  flags.List("--paths", "PATH,...", shown_, "Further files and folders that they may read");
  flags.Text("--memory", "SIZE", memory_, "For each evaluation. Default: 4GiB");
  flags.Number("--gpus", gpus_, 0, 64, "For each evaluation");
  sandbox.Declare(flags);
  DeclareDashboard(flags);
}

absl::Status DropInRun::Apply(v1::Problem& problem) const {
  problem.mutable_search()->set_policy(policy_);
  ASSIGN_OR_RETURN(*problem.mutable_selection(), ReadSelectors(by_));
  problem.mutable_candidate()->set_ignore_markers(ignore_markers_);
  v1::Stage& stage = *problem.mutable_stages(0);
  stage.set_network(network_);
  stage.set_gpus(static_cast<int>(gpus_.value_or(0)));
  stage.mutable_env()->Add(variables_.begin(), variables_.end());
  for (const std::string& path : shown_) stage.add_paths(RealPath(path));
  if (memory_.empty()) return absl::OkStatus();
  const auto size = ParseSize(memory_);
  if (!size)
    return absl::InvalidArgumentError("--memory: `" + memory_ + "` is not a size such as `8GiB`");
  stage.set_memory_bytes(*size);
  return absl::OkStatus();
}

absl::StatusOr<int> DropInRun::Run(drop_in::Source source, const fs::path& log) {
  source.outputs.push_back(out);
  if (max_cost) source.problem.mutable_budget()->set_cost_usd(*max_cost);
  ASSIGN_OR_RETURN(drop_in::Task task, drop_in::Assemble(source));
  v1::Problem& problem = task.file.problem;
  RETURN_IF_ERROR(Apply(problem));
  if (!shown_.empty()) problem.mutable_stages(0)->set_workdir(task.file.folder);
  // The problem is stored, so it names a variable in place of each key. No other thread runs yet.
  for (const auto& [variable, key] : source.keys)
    setenv(variable.c_str(), key.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  ASSIGN_OR_RETURN(event_log, OpenLog(log));
  database = out / "coppice.db";
  hidden = task.hidden;
  rescore = true;
  return LocalRun::Run(task.file);
}

}  // namespace coppice

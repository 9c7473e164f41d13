#include "client/openevolve/task.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/times.h"
#include "client/problem_file/folder.h"
#include "client/worker/sandbox/keeper.h"
#include "client/worker/sandbox/process.h"

namespace coppice::openevolve {
namespace {

constexpr char kShim[] =
#include "shim.py.inc"
    ;
constexpr char kShimPath[] = ".coppice/openevolve_shim.py";

// The `python3` on the PATH may be a version manager's script, which is slower to start than
// Python.
absl::StatusOr<std::string> FindPython(const fs::path& folder) {
  const auto asked =
      Supervise({.argv = UnderKeeper({"python3", "-c", "import sys; print(sys.executable)"}),
                 .environment = OwnEnvironment(),
                 .directory = folder,
                 .limits = {.time = absl::Minutes(1)}},
                {});
  if (asked.ok() && asked->Succeeded()) return std::string(absl::StripAsciiWhitespace(asked->out));
  return absl::FailedPreconditionError(
      "the evaluator needs `python3`, which does not start: " +
      (asked.ok() ? asked->DescribeExit() : MessageOf(asked.status())));
}

absl::StatusOr<std::string> ReadSource(const fs::path& path) {
  auto text = ReadTextFile(path, kMaxCandidateBytes);
  return text.ok() ? text : absl::InvalidArgumentError(text.status().message());
}

// OpenAI's reasoning models refuse these fields, and OpenEvolve's configs set them all the same.
void FitToReasoningModel(v1::Model& model) {
  if (!RE2::PartialMatch(model.name(), "^(?i)(o1|o3|o4-|gpt-5|gpt-oss-(20|120)b)")) return;
  if (model.has_max_tokens()) model.set_max_completion_tokens(model.max_tokens());
  model.clear_max_tokens();
  model.clear_temperature();
  model.clear_top_p();
}

}  // namespace

absl::StatusOr<ProblemFile> LoadTask(const TaskFiles& files, const Config& config) {
  ASSIGN_OR_RETURN(const std::string seed, ReadSource(files.initial));
  ASSIGN_OR_RETURN(const std::string evaluator, ReadSource(files.evaluator));
  ProblemFile loaded = {.problem = config.problem,
                        .file = files.config.empty() ? files.evaluator : files.config,
                        .folder = RealPath(fs::absolute(files.evaluator).parent_path())};
  v1::Problem& problem = loaded.problem;
  problem.set_name("openevolve");
  for (const char* logs : {"*.log", "slurm-*.out"}) problem.add_ignore(logs);
  problem.mutable_objective()->set_metric("combined_score");
  for (v1::Generator& generator : *problem.mutable_generators())
    FitToReasoningModel(*generator.mutable_model());

  std::vector<fs::path> skipped = {RealPath(files.out), loaded.folder / "openevolve_output"};
  if (!files.config.empty()) skipped.push_back(RealPath(files.config));
  RETURN_IF_ERROR(loaded.Locate(ListFiles(loaded.folder, skipped, problem)));
  RETURN_IF_ERROR(loaded.HashFiles());
  const std::string seed_path = ".coppice/initial" + files.initial.extension().string();
  problem.mutable_candidate()->add_seeds(seed_path);
  loaded.inline_files = {{seed_path, seed}, {kShimPath, kShim}};
  // OpenEvolve holds only children to its limit.
  if (const int64_t cap = problem.candidate().max_size_bytes(); cap > 0)
    problem.mutable_candidate()->set_max_size_bytes(std::max(cap, std::ssize(seed)));

  v1::Stage& stage = *problem.mutable_stages(0);
  stage.set_name("evaluate");
  ASSIGN_OR_RETURN(const std::string python, FindPython(fs::current_path()));
  for (const std::string& word :
       {python, std::string(kShimPath), ToUtf8(files.evaluator.filename().string()),
        std::string("{candidate}")})
    stage.mutable_command()->add_argv(word);
  if (config.cascade_thresholds && absl::StrContains(evaluator, "evaluate_stage1")) {
    stage.mutable_command()->add_argv("[" + absl::StrJoin(*config.cascade_thresholds, ", ") + "]");
    // The timeout is for each of the cascade's functions.
    const int parts = absl::StrContains(evaluator, "evaluate_stage3")   ? 3
                      : absl::StrContains(evaluator, "evaluate_stage2") ? 2
                                                                        : 1;
    *stage.mutable_timeout() = ToProto(parts * FromProto(stage.timeout()));
  }
  return loaded;
}

}  // namespace coppice::openevolve

#include "client/drop_in/task.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/models/table.h"
#include "base/text.h"
#include "client/problem_file/folder.h"
#include "client/worker/sandbox/keeper.h"
#include "client/worker/sandbox/process.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"
#include "spdlog/spdlog.h"

namespace coppice::drop_in {
namespace {

using nlohmann::json;

constexpr char kSurvey[] =
#include "survey.py.inc"
    ;

absl::StatusOr<std::string> ReadSource(const fs::path& path, int64_t limit) {
  auto text = ReadTextFile(path, limit);
  return text.ok() ? text : absl::InvalidArgumentError(text.status().message());
}

absl::StatusOr<json> Survey(const std::string& python, const fs::path& evaluator,
                            const fs::path& initial) {
  const auto asked =
      Supervise({.argv = UnderKeeper({python, "-I", "-c", kSurvey, evaluator, initial}),
                 .environment = OwnEnvironment(),
                 .directory = RealPath("."),
                 .limits = {.time = absl::Minutes(1)},
                 .printed_bytes_kept = kMiB},
                {});
  if (asked.ok() && asked->Succeeded()) return ParseJson(asked->out);
  return absl::FailedPreconditionError(
      absl::StrCat("the evaluator needs `", python, "`, of version 3.9 or later: ",
                   asked.ok() ? asked->DescribeExit() : MessageOf(asked.status())));
}

bool MayShow(const fs::path& path) {
  return !IsWithin(RealPath(Environment("HOME")), path) &&
         path != RealPath(Environment("TMPDIR").empty() ? "/tmp" : Environment("TMPDIR")) &&
         !RE2::PartialMatch(
             path.string(),
             R"(^/(tmp|var/tmp|var|home|root)?$|^/(proc|sys|dev|etc|run|usr)(/|$)|/\.(env|ssh|aws|gnupg|netrc)[^/]*(/|$))");
}

// They are at their own places, and so is the working directory, so that relative paths reach them.
void ShowPaths(const json& survey, v1::Stage& stage, Task& task) {
  const fs::path& folder = task.file.folder;
  std::vector<std::string> wanted = survey["paths"];
  std::vector<std::string> modules;
  const std::string python_path = Environment("PYTHONPATH");
  for (const absl::string_view each : absl::StrSplit(python_path, ':', absl::SkipEmpty())) {
    if (std::error_code error; fs::exists(std::string(each), error))
      modules.push_back(RealPath(std::string(each)));
  }
  if (!modules.empty()) stage.add_env("PYTHONPATH=" + absl::StrJoin(modules, ":"));
  wanted.insert(wanted.end(), modules.begin(), modules.end());
  for (const fs::path path : wanted) {
    if (!MayShow(path)) continue;
    stage.set_workdir(folder);
    if (IsWithin(path, folder)) continue;
    stage.add_paths(path);
    for (const char* secret : {".env", ".git"}) task.hidden.push_back(path / secret);
  }
  for (fs::path above = folder; above != above.root_path(); above = above.parent_path())
    task.hidden.push_back(above / ".env");
  if (survey["from_here"] && !stage.workdir().empty())
    (*stage.mutable_python()->mutable_arguments())["directory"] = RealPath(".");
  if (!stage.paths().empty())
    spdlog::info("the evaluator and the candidates may also read {}",
                 Printable(absl::StrJoin(stage.paths(), ", ")));
}

void PassVariables(const json& survey, v1::Stage& stage) {
  static const LazyRE2 kHeldBack = {
      "(?i)KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|^(PATH|PYTHONPATH|HOME|TMPDIR|PWD|CUDA_VISIBLE_"
      "DEVICES|COPPICE_.*)$"};
  for (const std::string name : survey["variables"]) {
    const std::string value = Environment(name);
    // A URL may hold a password.
    if (!value.empty() && IsUtf8(value) && RE2::FullMatch(name, R"([A-Za-z_]\w*)") &&
        !RE2::PartialMatch(name, *kHeldBack) && !RE2::PartialMatch(value, "://[^/]*@"))
      stage.add_env(absl::StrCat(name, "=", value));
  }
}

// A change to the config voids no score, unless the evaluator reads it. Then it is there less its
// keys.
absl::Status AddConfig(const Source& source, const json& survey, ProblemFile& file) {
  const fs::path config = RealPath(source.config);
  if (source.config.empty() || !IsWithin(config, file.folder) ||
      std::ranges::count(survey["configs"].get<std::vector<std::string>>(),
                         config.filename().string()) == 0)
    return absl::OkStatus();
  ASSIGN_OR_RETURN(std::string text, ReadSource(config, kMaxProblemFileBytes));
  for (const auto& [variable, key] : source.keys) absl::StrReplaceAll({{key, "withheld"}}, &text);
  file.inline_files[config.lexically_relative(file.folder)] = text;
  return absl::OkStatus();
}

}  // namespace

std::set<std::string> YamlFilesWith(const fs::path& folder, const char* pattern) {
  const RE2 wanted(pattern);
  std::set<std::string> found;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (IsOneOf(entry.path().extension().string(), {".yaml", ".yml"}) &&
        RE2::PartialMatch(ReadFile(entry, kMaxProblemFileBytes).value_or(""), wanted))
      found.insert(entry.path());
  }
  return found;
}

absl::StatusOr<Task> Assemble(const Source& source) {
  ASSIGN_OR_RETURN(const std::string seed, ReadSource(source.initial, kMaxCandidateBytes));
  RETURN_IF_ERROR(ReadSource(source.evaluator, kMaxResultFileBytes).status());
  Task task = {{.problem = source.problem,
                .file = source.config.empty() ? source.evaluator : source.config,
                .folder = RealPath(fs::absolute(source.evaluator).parent_path())}};
  ProblemFile& file = task.file;
  v1::Problem& problem = file.problem;
  for (const char* logs : {"*.log", "slurm-*.out"}) problem.add_ignore(logs);
  problem.mutable_objective()->set_metric(kScore);
  problem.mutable_stop()->set_blocked(true);
  if (!source.config.empty()) task.hidden.push_back(RealPath(source.config));
  // The config of another run, with a key in it, is for neither candidates nor the database.
  for (const std::string& keyed :
       YamlFilesWith(file.folder, R"((?m)^[\s-]*api_key:[ \t]*["']?[\w-]{16})"))
    task.hidden.emplace_back(keyed);
  for (const fs::path& output : source.outputs) task.hidden.push_back(RealPath(output));
  RETURN_IF_ERROR(file.Locate(ListFiles(file.folder, task.hidden, problem)));
  RETURN_IF_ERROR(file.HashFiles());

  const std::string suffix = source.initial.extension();
  const std::string seed_path = absl::StrCat(kOwnFolder, "initial", suffix);
  file.inline_files[seed_path] = seed;
  for (const auto& [name, text] : source.adapter) file.inline_files[kOwnFolder + name] = text;
  v1::CandidateSettings& candidate = *problem.mutable_candidate();
  candidate.add_seeds(seed_path);
  if (IsOneOf(suffix, {".txt", ".md"})) candidate.set_kind(v1::CANDIDATE_KIND_TEXT);
  // Their limit is for children only.
  if (candidate.max_size_bytes() > 0)
    candidate.set_max_size_bytes(std::max(candidate.max_size_bytes(), std::ssize(seed)));

  v1::Stage& stage = *problem.mutable_stages(0);
  v1::PythonFunction& python = *stage.mutable_python();
  const std::string evaluator = ToUtf8(source.evaluator.filename().string());
  ASSIGN_OR_RETURN(const json survey,
                   Survey(python.interpreter().empty() ? "python3" : python.interpreter(),
                          file.folder / evaluator, RealPath(source.initial)));
  stage.set_name("evaluate");
  // The `python3` on the PATH may be a version manager's, which goes by the working directory.
  python.set_interpreter(survey["python"].get<std::string>());
  (*python.mutable_arguments())["evaluator"] = evaluator;
  python.add_preload(evaluator);
  if (suffix == ".py") python.add_preload(seed_path);
  ShowPaths(survey, stage, task);
  PassVariables(survey, stage);
  RETURN_IF_ERROR(AddConfig(source, survey, file));
  return task;
}

void FitToReasoningModel(v1::Model& model) {
  const Abilities abilities = AbilitiesOf(model.name());
  if (abilities.by_openai && abilities.reasons && model.has_max_tokens()) {
    model.set_max_completion_tokens(model.max_tokens());
    model.clear_max_tokens();
  }
  if (abilities.takes_sampling) return;
  model.clear_temperature();
  model.clear_top_p();
}

void WarnOfNoEffect(const std::set<std::string>& settings) {
  if (!settings.empty())
    spdlog::warn("these have no effect here: {}", absl::StrJoin(settings, ", "));
}

}  // namespace coppice::drop_in

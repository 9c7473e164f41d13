#include "client/problem_file/problem_file.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/models/prices.h"
#include "base/problem/bundle.h"
#include "base/problem/cascade.h"
#include "base/problem/command.h"
#include "base/problem/defaults.h"
#include "base/problem/models.h"
#include "base/problem/protection.h"
#include "base/problem/selectors.h"
#include "base/problem/validate.h"
#include "base/text.h"
#include "client/problem_file/folder.h"
#include "client/problem_file/repository.h"

namespace coppice {
namespace {

using Paths = google::protobuf::RepeatedPtrField<std::string>;

absl::StatusOr<fs::path> FindYaml(const fs::path& location) {
  std::error_code error;
  if (!fs::is_directory(location, error)) return location;
  for (const char* name : {"problem.yaml", "problem.yml"}) {
    if (fs::exists(location / name, error)) return location / name;
  }
  return absl::NotFoundError(location.string() + " has no problem.yaml; `coppice init` makes one");
}

// `./a`, `a\b`, `a/` and a full path all name files of the folder.
void MakeRelative(const fs::path& folder, Paths& paths) {
  for (std::string& text : paths) {
    fs::path path = fs::path(absl::StrReplaceAll(text, {{"\\", "/"}})).lexically_normal();
    if (path.is_absolute()) path = path.lexically_relative(folder);
    text = std::string(absl::StripSuffix(path.string(), "/"));
  }
}

void MakeAbsolute(const fs::path& folder, Paths& paths) {
  for (std::string& text : paths) {
    const fs::path path =
        absl::StartsWith(text, "~/") ? Environment("HOME") + text.substr(1) : text;
    text = std::string(absl::StripSuffix((folder / path).lexically_normal().string(), "/"));
  }
}

void TidyPaths(const fs::path& folder, v1::Problem& problem) {
  MakeRelative(folder, *problem.mutable_candidate()->mutable_seeds());
  MakeRelative(folder, *problem.mutable_candidate()->mutable_context());
  MakeRelative(folder, *problem.mutable_ignore());
  if (problem.has_repository()) {
    v1::Repository& repository = *problem.mutable_repository();
    for (Paths* paths : {repository.mutable_include(), repository.mutable_editable(),
                         repository.mutable_protected_(), repository.mutable_unprotected()})
      MakeRelative(folder, *paths);
  }
  for (v1::Stage& stage : *problem.mutable_stages()) {
    MakeRelative(folder, *stage.mutable_private_());
    MakeAbsolute(folder, *stage.mutable_paths());
    if (const std::string& function = stage.python().function(); function.starts_with("./"))
      stage.mutable_python()->set_function(function.substr(2));
  }
}

// For a problem whose generators hold no model that its judges could take over. Returns whether any
// judge needed one.
bool NameJudges(const std::string& name, v1::Problem& problem) {
  std::vector<v1::Model*> judges = JudgeModels(problem);
  std::erase_if(judges, [](const v1::Model* model) { return !model->name().empty(); });
  for (v1::Model* model : judges) model->set_name(name);
  return !judges.empty();
}

void UseRecipe(const std::string& recipe, v1::Problem& problem) {
  problem.clear_generators();
  problem.add_generators()->set_recipe(recipe);
}

// The prices that the problem gave its model give way only to the table's for another model.
void Rename(const std::string& name, v1::Model& model) {
  v1::Model before = model;
  model.set_name(name);
  v1::Model listed = model;
  listed.clear_input_price();
  listed.clear_output_price();
  listed.clear_cached_input_price();
  listed.clear_cache_write_price();
  FillModelDefaults(before);
  FillModelDefaults(listed);
  if (!before.has_input_price() || before.name().empty() || before.name() == listed.name()) return;
  if (HasPrice(listed)) {
    model = listed;
    return;
  }
  spdlog::warn("the price of `{}` is not known, so it is counted at the problem's prices for `{}`",
               Printable(name), Printable(before.name()));
}

void ChooseGenerators(const std::string& name, bool listed, v1::Problem& problem) {
  if (!listed) {
    v1::Generator& generator = *problem.add_generators();
    if (name.empty()) {
      generator.mutable_mutate();
    } else {
      generator.mutable_model()->set_name(name);
    }
    return;
  }
  std::vector<v1::Model*> models;
  for (v1::Generator& generator : *problem.mutable_generators()) {
    if (generator.has_agent() && generator.kind_case() == v1::Generator::KIND_NOT_SET)
      generator.mutable_model();
    if (generator.has_model()) models.push_back(generator.mutable_model());
  }
  if (name.empty() || (models.size() == 1 && models[0]->name() == name)) return;
  if (models.empty() && NameJudges(name, problem)) return;
  if (models.size() != 1) {
    spdlog::warn(
        "--model has no effect: the problem lists its generators, and {} of them are models",
        models.size());
    return;
  }
  Rename(name, *models[0]);
}

// A shell takes the carriage returns for part of each line, and fails in ways that name nothing.
absl::Status CheckScripts(const ProblemFile& loaded) {
  static const LazyRE2 kScript = {R"(^\s*(?:(?:\S*/)?(?:ba|da)?sh\s+(?:\./)?(\S+)|\./(\S+)))"};
  for (int i = 0; i < loaded.problem.stages_size(); ++i) {
    for (const v1::Command& command :
         {loaded.problem.stages(i).command(), loaded.problem.stages(i).produce()}) {
      std::string by_shell;
      std::string by_itself;
      if (!RE2::PartialMatch(CommandText(command), *kScript, &by_shell, &by_itself) ||
          FindFile(loaded.problem, by_shell + by_itself) == nullptr)
        continue;
      const std::string text =
          ReadTextFile(loaded.SourceOf(by_shell + by_itself), kMiB).value_or("");
      if (!absl::StrContains(text, "\r\n")) continue;
      return Error(v1::ERROR_REASON_INVALID_PROBLEM, "stages[", i, "]: `", by_shell, by_itself,
                   "` has Windows line endings, which a shell cannot run; save it with LF endings");
    }
  }
  return absl::OkStatus();
}

// A folder under `context` stands for its files.
absl::Status ListContext(ProblemFile& loaded) {
  Paths& context = *loaded.problem.mutable_candidate()->mutable_context();
  for (const std::string& named : std::exchange(context, {})) {
    const int before = context.size();
    for (const v1::File& file : loaded.problem.files()) {
      if (file.path().starts_with(named + "/")) *context.Add() = file.path();
    }
    if (context.size() == before) *context.Add() = named;
  }
  for (const std::string& path : context) {
    const std::string text = ReadTextFile(loaded.SourceOf(path), kMaxContextBytes).value_or("");
    if (text.starts_with("%PDF-") || absl::StrContains(text, '\0'))
      return Error(v1::ERROR_REASON_INVALID_PROBLEM, "candidate.context: `", path,
                   "` is no plain text; save it as text, or list it under `ignore`");
  }
  return absl::OkStatus();
}

// A bug is looked for, and a large repository does not fit in a prompt.
bool NeedsAgent(const v1::Problem& problem) {
  int64_t bytes = 0;
  for (const v1::File& file : problem.files())
    bytes += Protection(problem.repository(), file.path(), file.fixed()) ? 0 : file.size_bytes();
  return IsJudgedByTests(problem) || bytes > kMaxFilesShownBytes / 2;
}

void DropUnusedJudges(v1::Problem& problem) {
  problem.clear_memory();
  problem.clear_selection();
  for (v1::Stage& stage : *problem.mutable_stages()) {
    if (stage.has_tournament()) {
      stage.mutable_tournament()->mutable_judge()->mutable_manual();
      stage.mutable_tournament()->clear_meta_review_every();
    }
    if (!stage.has_regression()) continue;
    stage.mutable_regression()->clear_narrow();
    stage.mutable_regression()->clear_model();
  }
}

absl::Status Complete(const Overrides& overrides, const std::vector<fs::path>& skipped,
                      ProblemFile& loaded) {
  v1::Problem& problem = loaded.problem;
  if (!overrides.name.empty()) problem.set_name(overrides.name);
  if (problem.name().empty()) problem.set_name(ToUtf8(loaded.folder.filename().string()));
  if (overrides.candidates) problem.mutable_budget()->set_candidates(*overrides.candidates);
  if (overrides.max_cost) problem.mutable_budget()->set_cost_usd(*overrides.max_cost);
  if (overrides.seed) problem.mutable_search()->set_seed(*overrides.seed);
  const std::string& policy =
      overrides.policy.empty() ? problem.search().policy() : overrides.policy;
  problem.mutable_search()->set_policy(
      absl::StrReplaceAll(absl::AsciiStrToLower(policy), {{"-", "_"}}));
  if (!overrides.recipe.empty()) UseRecipe(overrides.recipe, problem);
  const bool listed = loaded.lines.contains("generators") || !overrides.recipe.empty();
  ChooseGenerators(overrides.model, listed, problem);
  TidyPaths(loaded.folder, problem);
  const bool patches = problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH;
  RETURN_IF_ERROR(patches ? ListRepository(skipped, loaded)
                          : ListFiles(loaded.folder, skipped, problem));
  RETURN_IF_ERROR(loaded.HashFiles());
  RETURN_IF_ERROR(ListContext(loaded));
  if (patches && !listed && !overrides.model.empty() && NeedsAgent(problem))
    problem.mutable_generators(0)->mutable_agent();
  if (overrides.verify_only) DropUnusedJudges(problem);
  FillDefaults(problem);
  if (overrides.verify_only) problem.clear_generators();
  RETURN_IF_ERROR(Validate(problem));
  return CheckScripts(loaded);
}

}  // namespace

absl::StatusOr<ProblemFile> ProblemFile::Load(const fs::path& location, const Overrides& overrides,
                                              std::vector<fs::path> skipped) {
  ProblemFile loaded;
  ASSIGN_OR_RETURN(loaded.file, FindYaml(location));
  loaded.folder = RealPath(fs::absolute(loaded.file).parent_path());
  const auto text = ReadTextFile(loaded.file, kMaxProblemFileBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  skipped.push_back(RealPath(loaded.file));
  absl::Status status = ReadYaml(*text, loaded.problem, loaded.lines);
  if (status.ok()) status = Complete(overrides, skipped, loaded);
  RETURN_IF_ERROR(loaded.Locate(status));
  return loaded;
}

absl::StatusOr<ProblemFile> ProblemFile::Make(v1::Problem problem, const fs::path& folder,
                                              const Overrides& overrides,
                                              const std::vector<fs::path>& skipped) {
  ProblemFile made = {
      .problem = std::move(problem), .folder = RealPath(folder), .lines = {{"generators", 0}}};
  RETURN_IF_ERROR(made.Locate(Complete(overrides, skipped, made)));
  return made;
}

absl::Status ProblemFile::HashFiles() {
  for (v1::File& each : *problem.mutable_files()) {
    if (!each.link().empty()) continue;
    ASSIGN_OR_RETURN(const Fd source, Open(SourceOf(each.path()), O_RDONLY));
    Sha256 hash;
    RETURN_IF_ERROR(ReadChunks(source, [&](absl::string_view chunk) {
      hash.Add(chunk);
      return absl::OkStatus();
    }));
    each.set_hash(hash.Finish());
  }
  return absl::OkStatus();
}

absl::Status Locate(const fs::path& file, const KeyLines& lines, const absl::Status& status) {
  if (ReasonOf(status) != v1::ERROR_REASON_INVALID_PROBLEM) return status;
  const absl::string_view message = status.message();
  if (file.empty()) return absl::InvalidArgumentError(message);
  // The key itself may be absent, as a required one: then the nearest above it serves.
  std::string path(message.substr(0, message.find(": ")));
  while (!lines.contains(path) && path.find_last_of(".[") != std::string::npos)
    path.resize(path.find_last_of(".["));
  const std::string line = lines.contains(path) ? absl::StrCat(":", lines.at(path)) : "";
  return absl::InvalidArgumentError(
      absl::StrCat(file.string(), line, ": ", absl::StripPrefix(message, ": ")));
}

}  // namespace coppice

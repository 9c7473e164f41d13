#include "client/cli/conversion.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/models/prices.h"
#include "base/text.h"
#include "client/openevolve/config.h"
#include "client/problem_file/yaml_writer.h"
#include "client/shinka/config.h"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

absl::StatusOr<drop_in::Source> ReadTask(const fs::path& task, fs::path config) {
  std::error_code error;
  for (const char* name : {"config.yaml", "config.yml"}) {
    if (config.empty() && fs::exists(task / name, error)) config = task / name;
  }
  if (config.empty()) {
    const auto others = drop_in::YamlFilesWith(task, "(?m)^(llm|max_iterations|evo_config):");
    if (!others.empty())
      return absl::InvalidArgumentError("--from: say with --config which of these to take: " +
                                        OneLine(absl::StrJoin(others, ", "), 1000));
  }
  if (fs::exists(task / "evaluate.py", error) && !shinka::FindInitial(task).empty()) {
    ASSIGN_OR_RETURN(
        const auto read,
        shinka::Config::Load({task, config.empty() ? "" : fs::absolute(config).string()}));
    return read.source;
  }
  std::set<fs::path> initials;
  for (const auto& entry : fs::directory_iterator(task, error)) {
    if (entry.path().filename().string().starts_with("initial") && entry.is_regular_file(error))
      initials.insert(entry);
  }
  if (initials.empty() || !fs::exists(task / "evaluator.py", error))
    return absl::InvalidArgumentError(
        "--from: " + task.string() +
        " has neither OpenEvolve's evaluator.py and initial_program.*, nor ShinkaEvolve's "
        "evaluate.py and initial.*");
  const fs::path usual = task / "initial_program.py";
  ASSIGN_OR_RETURN(const auto read,
                   openevolve::Config::Load({initials.contains(usual) ? usual : *initials.begin(),
                                             task / "evaluator.py", config}));
  return read.source;
}

// The seed is then the user's own file, and the problem names no Python of this machine.
void MakePlain(const drop_in::Source& source, ProblemFile& file) {
  v1::Problem& problem = file.problem;
  problem.clear_name();
  const std::string copy =
      std::exchange(*problem.mutable_candidate()->mutable_seeds(0), source.initial.filename());
  file.inline_files.erase(copy);
  v1::PythonFunction& python = *problem.mutable_stages(0)->mutable_python();
  std::ranges::replace(*python.mutable_preload(), copy, problem.candidate().seeds(0));
  python.set_interpreter(source.problem.stages(0).python().interpreter());
  const auto unpriced = [](const v1::Generator& each) {
    return each.has_model() && !HasPrice(each.model());
  };
  if (problem.budget().has_cost_usd() && std::ranges::any_of(problem.generators(), unpriced))
    spdlog::warn(
        "`budget.cost_usd` needs each model's `input_price` and `output_price`: add those");
  for (const auto& [variable, key] : source.keys)
    spdlog::warn("no key is copied: set ${} before a run", variable);
}

}  // namespace

absl::Status ConvertTask(const fs::path& task, const fs::path& config, const fs::path& folder) {
  ASSIGN_OR_RETURN(drop_in::Source source, ReadTask(task, config));
  const bool in_place = RealPath(task) == RealPath(folder);
  if (!in_place) source.outputs.push_back(folder);
  ASSIGN_OR_RETURN(drop_in::Task assembled, drop_in::Assemble(source));
  ProblemFile& file = assembled.file;
  MakePlain(source, file);
  if (in_place) {
    for (const fs::path& path : assembled.hidden) {
      const std::string inner = path.lexically_relative(file.folder);
      if (std::error_code error; IsWithin(path, file.folder) && fs::exists(path, error) &&
                                 file.inline_files.erase(inner) == 0)
        file.problem.add_ignore(inner);
    }
    file.problem.clear_files();
  }
  file.inline_files["problem.yaml"] = WriteYaml(file.problem);
  std::vector<std::string> paths;
  for (const v1::File& each : file.problem.files()) paths.push_back(each.path());
  for (const auto& [path, text] : file.inline_files) paths.push_back(path);
  std::error_code error;
  for (const std::string& path : paths) {
    if (fs::exists(fs::symlink_status(folder / path, error)))
      return absl::InvalidArgumentError((folder / path).string() + " exists; nothing was written");
  }
  for (const std::string& path : paths) {
    RETURN_IF_ERROR(MakeFolders((folder / path).parent_path()));
    if (file.inline_files.contains(path)) {
      RETURN_IF_ERROR(WriteFile(folder / path, file.inline_files.at(path)));
    } else if (!fs::copy_file(file.SourceOf(path), folder / path, error)) {
      return absl::UnavailableError(absl::StrCat(path, " cannot be copied: ", error.message()));
    }
  }
  return absl::OkStatus();
}

}  // namespace coppice

#include "client/cli/try_problem.h"

#include <unistd.h>
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/cli/selector_flags.h"
#include "client/worker/sandbox/process.h"
#include "client/worker/workspace/git.h"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

constexpr int64_t kUsualAttempts = 5;

absl::StatusOr<google::protobuf::Duration> ReadTime(const char* flag, const std::string& text) {
  if (const auto time = ParseDuration(text)) return ToProto(*time);
  return absl::InvalidArgumentError(
      absl::StrCat(flag, ": `", text, "` is not a time such as `20 min`"));
}

absl::StatusOr<fs::path> TopOfWorkTree() {
  std::error_code error;
  const fs::path here = RealPath(".");
  for (fs::path above = here; above != above.root_path(); above = above.parent_path()) {
    if (!fs::exists(above / ".git", error)) continue;
    // A folder that the repository ignores is no part of it.
    return above != here && UsersGit(here, {"check-ignore", "--quiet", "."}).ok() ? here : above;
  }
  return here;
}

// Installed packages are too large to copy, and the tests need them.
void ShowDependencies(ProblemFile& made) {
  v1::Stage& stage = *made.problem.mutable_stages(0);
  std::error_code error;
  std::set<fs::path> found;
  for (const auto& entry : fs::directory_iterator(made.repository, error)) {
    if (fs::exists(entry.path() / "pyvenv.cfg", error)) found.insert(entry.path());
  }
  for (const v1::File& file : made.problem.files()) {
    const fs::path path = made.repository / file.path();
    if (path.filename() == "package.json" && fs::exists(path.parent_path() / "node_modules", error))
      found.insert(path.parent_path() / "node_modules");
  }
  for (const fs::path& folder : found) {
    const std::string inner = folder.lexically_relative(made.repository).string();
    const auto next = made.repository_paths.lower_bound(inner + "/");
    const bool tracked = made.repository_paths.contains(inner) ||
                         (next != made.repository_paths.end() && next->starts_with(inner + "/"));
    if (!tracked) stage.add_paths(folder);
  }
}

}  // namespace

void TryProblem::Declare(Flags& flags) {
  flags.Text("ISSUE", "", issue_, "What is to be done");
  flags.Text("--issue", "FILE", issue_file_, "The same, from a file");
  flags.Repeated("--agent", "CMD", agents_,
                 "A shell command that edits the files of its working directory. It has the issue "
                 "on its standard input, and in $COPPICE_ISSUE. Several take turns");
  flags.Repeated("--recipe", "NAME", recipes_,
                 "A well-known agent: claude, codex or gemini, with :MODEL if wished");
  flags.Text("--test", "CMD", test_,
             "Runs the tests, at the top of the repository and in a sandbox");
  flags.Number("-n", attempts_, 1, 100,
               "How many attempts, in all. Default: 5, or one for each agent");
  flags.MaxCost(max_cost_);
  flags.Text("--model", "NAME", model_, "Judges by vote; and with no --agent, is the agent too");
  flags.Text("--by", "SELECTORS", by_, SelectorsHelp());
  flags.Text("--timeout", "TIME", agent_timeout_, "For each attempt of a command. Default: 1h");
  flags.Text("--test-timeout", "TIME", test_timeout_, "For each run of the tests. Default: 10 min");
  flags.List("--editable", "PATH,...", editable_, "Only these may change");
  flags.List("--unprotected", "PATH,...", unprotected_,
             "Tests and scripts that may change all the same");
  flags.List("--include", "PATH,...", included_, "Files that git ignores, and that the tests need");
  flags.List("--ignore", "PATH,...", ignored_,
             "Files to leave out, of the copies and of the patch");
  flags.List("--paths", "PATH,...", shown_,
             "Folders of this machine that the tests may read, such as a package cache");
  flags.Repeated("--env", "NAME[=VALUE]", variables_, "A variable for the tests");
  flags.Switch("--network", network_, "Let the tests use the network");
}

absl::StatusOr<std::string> TryProblem::Issue() const {
  if (absl::StripAsciiWhitespace(issue_).empty() == issue_file_.empty())
    return absl::InvalidArgumentError("say what is to be done: in quotes, or with --issue FILE");
  if (issue_file_.empty()) return issue_;
  auto text = ReadTextFile(issue_file_, kMaxStatementBytes);
  return text.ok() ? text : absl::InvalidArgumentError(text.status().message());
}

absl::Status TryProblem::AddGenerators(v1::Problem& problem) const {
  const int64_t agents = std::ssize(agents_) + std::ssize(recipes_);
  if (agents == 0 && model_.empty())
    return absl::InvalidArgumentError(
        "name who makes the attempts: --agent CMD, --recipe NAME or --model NAME");
  for (const std::string& agent : agents_) {
    v1::Generator& generator = *problem.add_generators();
    generator.set_name(absl::StrCat("agent-", problem.generators_size()));
    generator.mutable_command()->set_shell(agent);
  }
  for (const std::string& recipe : recipes_) problem.add_generators()->set_recipe(recipe);
  for (v1::Generator& generator : *problem.mutable_generators()) {
    ASSIGN_OR_RETURN(*generator.mutable_timeout(), ReadTime("--timeout", agent_timeout_));
  }
  if (agents == 0) problem.add_generators()->mutable_agent();
  problem.mutable_budget()->set_candidates(attempts_.value_or(std::max(kUsualAttempts, agents)));
  if (problem.budget().candidates() < agents)
    spdlog::warn("-n is below the number of agents, so not all get a turn");
  return absl::OkStatus();
}

absl::Status TryProblem::AddTests(const fs::path& top, v1::Problem& problem) const {
  v1::Stage& stage = *problem.add_stages();
  stage.set_name("tests");
  stage.mutable_command()->set_shell(test_);
  stage.mutable_regression();
  stage.set_network(network_);
  stage.set_workdir(top);
  stage.mutable_env()->Assign(variables_.begin(), variables_.end());
  for (const std::string& path : shown_) stage.add_paths(RealPath(path));
  ASSIGN_OR_RETURN(*stage.mutable_timeout(), ReadTime("--test-timeout", test_timeout_));
  return absl::OkStatus();
}

absl::StatusOr<ProblemFile> TryProblem::Make(const std::vector<fs::path>& skipped) const {
  v1::Problem problem;
  problem.set_name("try");
  problem.mutable_candidate()->set_kind(v1::CANDIDATE_KIND_PATCH);
  ASSIGN_OR_RETURN(*problem.mutable_statement(), Issue());
  ASSIGN_OR_RETURN(const fs::path top, TopOfWorkTree());
  RETURN_IF_ERROR(AddGenerators(problem));
  RETURN_IF_ERROR(AddTests(top, problem));
  v1::Repository& repository = *problem.mutable_repository();
  repository.mutable_editable()->Assign(editable_.begin(), editable_.end());
  repository.mutable_unprotected()->Assign(unprotected_.begin(), unprotected_.end());
  repository.mutable_include()->Assign(included_.begin(), included_.end());
  problem.mutable_ignore()->Assign(ignored_.begin(), ignored_.end());
  ASSIGN_OR_RETURN(*problem.mutable_selection(),
                   ReadSelectors(!by_.empty() || model_.empty() ? by_ : "score, consensus, vote"));
  ASSIGN_OR_RETURN(ProblemFile made,
                   ProblemFile::Make(std::move(problem), top,
                                     {.model = model_, .max_cost = max_cost_}, skipped));
  ShowDependencies(made);
  return made;
}

std::string IdentityOf(const ProblemFile& made) {
  v1::Problem problem = made.problem;
  problem.clear_budget();
  problem.clear_selection();
  std::string identity = ToJsonText(problem);
  for (const v1::Generator& generator : problem.generators()) {
    for (const absl::string_view word : absl::StrSplit(
             generator.command().shell(), absl::ByAnyChar(" \t\n'\""), absl::SkipEmpty())) {
      const fs::path file = absl::StartsWith(word, "/") ? fs::path(std::string(word))
                                                        : FindProgram(std::string(word));
      // An agent's script is a part of the try. Its log is none.
      if (access(file.c_str(), X_OK) == 0 ||
          IsOneOf(file.extension().string(), {".py", ".sh", ".js"}))
        identity += HashOf(ReadFile(file, kMiB).value_or(""));
    }
  }
  return HashOf(identity).substr(0, 16);
}

}  // namespace coppice

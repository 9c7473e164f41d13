#include "client/worker/workspace/git.h"

#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "base/errors.h"
#include "base/text.h"
#include "client/worker/sandbox/spawn.h"
#include "re2/re2.h"

namespace coppice {
namespace {

// A pipe that is named `.gitignore` would keep git waiting for ever.
constexpr char kMostSeconds[] = "600";

absl::StatusOr<std::string> Run(const fs::path& folder, const std::vector<std::string>& arguments,
                                std::vector<std::string> environment, int worst_status = 0) {
  const fs::path git = FindProgram("git");
  if (git.empty())
    return absl::FailedPreconditionError("patches need git, which is not on the PATH");
  Launch launch = {.argv = {FindProgram("timeout"), kMostSeconds, git},
                   .environment = std::move(environment),
                   .directory = folder};
  launch.argv.insert(launch.argv.end(), arguments.begin(), arguments.end());
  ASSIGN_OR_RETURN(Child child, Spawn(launch));
  auto complaint = std::async(
      std::launch::async, [&] { return ReadAll(std::exchange(child.err, Fd()), kMaxReplyBytes); });
  auto printed = ReadAll(std::exchange(child.out, Fd()), kGiB);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child.pid, &status, 0));
  if (WIFEXITED(status) && WEXITSTATUS(status) <= worst_status) return printed;
  return absl::InvalidArgumentError("git: " + OneLine(ToUtf8(complaint.get().value_or("")), 500));
}

std::vector<std::string> PlainEnvironment() {
  return {"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_ATTR_NOSYSTEM=1",
          "PATH=" + Environment("PATH")};
}

}  // namespace

absl::StatusOr<std::string> UsersGit(const fs::path& folder,
                                     const std::vector<std::string>& arguments,
                                     const std::vector<std::string>& variables) {
  std::vector<std::string> environment = EnvironmentOutsideRepository();
  environment.insert(environment.end(), variables.begin(), variables.end());
  return Run(folder, arguments, std::move(environment));
}

absl::StatusOr<std::string> PlainGit(const fs::path& folder,
                                     const std::vector<std::string>& arguments) {
  return Run(folder, arguments, PlainEnvironment());
}

absl::StatusOr<std::string> HunksBetween(const std::string& before, const std::string& after,
                                         const fs::path& scratch) {
  RETURN_IF_ERROR(WriteFile(scratch / "before", before));
  RETURN_IF_ERROR(WriteFile(scratch / "after", after));
  std::vector<std::string> environment = PlainEnvironment();
  // Or a repository above `scratch` would lend its settings.
  environment.emplace_back("GIT_DIR=/dev/null");
  ASSIGN_OR_RETURN(
      const std::string diff,
      Run(scratch, {"diff", "--no-index", "--text", "before", "after"}, std::move(environment), 1));
  const size_t start = diff.find("\n@@");
  return start == std::string::npos ? "" : diff.substr(start + 1);
}

std::vector<std::string> EnvironmentOutsideRepository() {
  std::vector<std::string> variables = OwnEnvironment();
  std::erase_if(variables, [](const std::string& variable) {
    return RE2::PartialMatch(
        variable,
        "^(PWD|OLDPWD|GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY)|"
        "COPPICE_(TOKEN|TLS)\\w*)=");
  });
  return variables;
}

}  // namespace coppice

#include "client/fleet/slurm.h"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/errors.h"
#include "base/text.h"
#include "client/worker/sandbox/keeper.h"
#include "client/worker/sandbox/process.h"

namespace coppice {
namespace {

// Returns what it printed.
absl::StatusOr<std::string> Run(const std::vector<std::string>& argv,
                                const fs::path& input = "/dev/null") {
  if (FindProgram(argv[0]).empty())
    return absl::FailedPreconditionError(argv[0] + " is not on the PATH; run this where Slurm is");
  std::vector<std::string> environment = OwnEnvironment();
  // A user's own settings for these would hide jobs, or ask questions.
  std::erase_if(environment, [](const std::string& variable) {
    return variable.starts_with("SQUEUE_") || variable.starts_with("SCANCEL_");
  });
  ASSIGN_OR_RETURN(const ProcessOutcome outcome, Supervise({.argv = UnderKeeper(argv),
                                                            .environment = environment,
                                                            .directory = ".",
                                                            .input = input,
                                                            .limits = {.time = absl::Minutes(2)},
                                                            .printed_bytes_kept = 16 * kMiB},
                                                           {}));
  if (outcome.Succeeded()) return outcome.out;
  return absl::UnavailableError(absl::StrCat(argv[0], ": ",
                                             outcome.ending == ProcessOutcome::Ending::kExited
                                                 ? OneLine(outcome.DescribeExit(), 1000)
                                                 : "no answer in two minutes"));
}

std::string ShellLine(const std::vector<std::string>& words) {
  return absl::StrJoin(
      words, " ", [](std::string* line, const std::string& word) { *line += ShellWord(word); });
}

}  // namespace

std::vector<std::string> Slurm::Sbatch(const std::string& last_index) const {
  const std::string logs = absl::StrReplaceAll(settings_.logs.string(), {{"%", "%%"}});
  std::vector<std::string> words = {
      "sbatch", "--parsable", "--array=0-" + last_index,
      absl::StrCat("--cpus-per-task=", settings_.cores),
      absl::StrCat("--time=", absl::ToInt64Minutes(absl::Ceil(settings_.time, absl::Minutes(1)))),
      // To the worker alone, and not to its candidates.
      absl::StrCat("--signal=B:USR1@", absl::ToInt64Seconds(settings_.drain)),
      // The fleet submits another, if one is still needed.
      "--no-requeue", absl::StrCat("--output=", logs, "/%x-%A_%a.log")};
  words.insert(words.end(), settings_.flags.begin(), settings_.flags.end());
  words.push_back("--job-name=" + settings_.name);
  return words;
}

std::string Slurm::Script() const {
  return absl::StrCat("#!/bin/sh\n# ", OneLine(ShellLine(Sbatch("N")), 10'000), "\nexec ",
                      ShellLine(settings_.worker), "\n");
}

absl::StatusOr<Slurm::Jobs> Slurm::List() const {
  ASSIGN_OR_RETURN(const std::string table,
                   Run({"squeue", "--noheader", "--all", "--array", "--format=%F %K %T",
                        absl::StrCat("--user=", getuid()), "--name=" + settings_.name}));
  static const LazyRE2 kRow = {R"((?m)^(\d+) (\d+) (\w+)$)"};
  std::map<std::pair<int64_t, int64_t>, std::string> states;
  re2::StringPiece rest(table);
  std::pair<int64_t, int64_t> id;
  for (std::string state; RE2::FindAndConsume(&rest, *kRow, &id.first, &id.second, &state);)
    states[id] = state;
  Jobs jobs;
  for (const auto& [job, state] : states) {
    if (state == "PENDING") jobs.pending.push_back(absl::StrCat(job.first, "_", job.second));
    if (state == "RUNNING" || state == "CONFIGURING") ++jobs.running;
  }
  return jobs;
}

absl::StatusOr<std::string> Slurm::Submit(int64_t workers) const {
  RETURN_IF_ERROR(MakeFolders(settings_.logs));
  ASSIGN_OR_RETURN(const TempFolder folder, TempFolder::Create());
  RETURN_IF_ERROR(WriteFile(folder.path() / "script", Script()));
  ASSIGN_OR_RETURN(std::string id,
                   Run(Sbatch(absl::StrCat(workers - 1)), folder.path() / "script"));
  absl::StripAsciiWhitespace(&id);
  return id;
}

absl::Status Slurm::Cancel(std::span<const std::string> pending) const {
  if (pending.empty()) return absl::OkStatus();
  std::vector<std::string> words = {"scancel", "--quiet", "--state=PENDING"};
  words.insert(words.end(), pending.begin(), pending.end());
  return Run(words).status();
}

}  // namespace coppice

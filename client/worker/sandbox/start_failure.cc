#include "client/worker/sandbox/start_failure.h"

#include <re2/re2.h>

#include "base/errors.h"
#include "base/problem/command.h"
#include "base/text.h"

namespace coppice {
namespace {

// The shell's complaint, if it is about a program that the line names and does not itself build.
std::string MissingProgram(const std::string& line, const ProcessOutcome& outcome) {
  static const LazyRE2 kComplaint = {
      R"((?m)^/bin/sh: (?:line )?\d+: (?:exec: )?((\S+): (?:(?:command )?not found|No such file or directory|Permission denied))$)"};
  std::string complaint;
  std::string program;
  const bool not_run = outcome.ending == ProcessOutcome::Ending::kExited &&
                       (outcome.exit_code == 126 || outcome.exit_code == 127);
  if (!not_run || !RE2::PartialMatch(outcome.err, *kComplaint, &complaint, &program)) return "";
  const bool by_path = program.find('/') != std::string::npos;
  const std::string before = by_path ? R"(^\s*)" : R"((^|[\s;&|(`]))";
  return RE2::PartialMatch(line, before + RE2::QuoteMeta(program) + R"(($|[\s;&|)`]))") ? complaint
                                                                                        : "";
}

}  // namespace

absl::StatusOr<ProcessOutcome> RequireStarted(const v1::Command& command,
                                              absl::StatusOr<ProcessOutcome> outcome) {
  std::string cause;
  if (outcome.ok()) {
    cause = MissingProgram(command.shell(), *outcome);
  } else if (absl::IsFailedPrecondition(outcome.status())) {
    cause = MessageOf(outcome.status());
  }
  if (cause.empty()) return outcome;
  return absl::FailedPreconditionError(
      absl::StrCat("cannot start `", OneLine(CommandText(command), 200), "`: ", cause));
}

}  // namespace coppice

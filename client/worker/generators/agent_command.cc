#include "client/worker/generators/agent_command.h"

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/problem/command.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/worker/generators/prompt.h"
#include "client/worker/sandbox/keeper.h"
#include "client/worker/sandbox/start_failure.h"
#include "client/worker/workspace/git.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"

namespace coppice {
namespace {

// Linux takes 128 KiB in one variable.
constexpr size_t kMaxVariableBytes = 120'000;

v1::Usage ReadUsage(const fs::path& path) {
  const nlohmann::json written =
      ParseJson(ReadLeftBehind(path, kMiB).value_or("")).value_or(nlohmann::json());
  const auto amount = [&](const char* key) {
    return written.contains(key) && written[key].is_number()
               ? std::clamp(written[key].get<double>(), 0.0, 1e12)
               : 0.0;
  };
  v1::Usage usage;
  usage.set_input_tokens(static_cast<int64_t>(amount("input_tokens")));
  usage.set_output_tokens(static_cast<int64_t>(amount("output_tokens")));
  usage.set_cost_usd(amount("cost_usd"));
  return usage;
}

}  // namespace

absl::StatusOr<std::string> ReadLeftBehind(const fs::path& path, int64_t max_bytes) {
  ASSIGN_OR_RETURN(const Fd file, OpenPlainFile(path));
  return ReadAll(file, max_bytes);
}

absl::StatusOr<ProcessOutcome> RunAgentCommand(const v1::Brief& brief,
                                               const v1::Transcript& transcript, const Cell& cell,
                                               const fs::path& output, const Workplace& place,
                                               v1::ReportResultRequest& report) {
  const v1::Command& command = brief.generator().command();
  const fs::path usage = cell.io() / "usage.json";
  const fs::path prompt_file = cell.io() / "prompt.md";
  std::string prompt;
  for (const v1::PromptMessage& message : transcript.prompt())
    absl::StrAppend(&prompt, prompt.empty() ? "" : "\n\n", TextOf(brief, message));
  RETURN_IF_ERROR(WriteFile(prompt_file, prompt + "\n"));
  RETURN_IF_ERROR(WriteFile(cell.io() / "brief.json", ToJsonText(brief, 2)));

  Launch launch = {.directory = cell.work(),
                   .limits = {.time = FromProto(brief.generator().timeout())}};
  launch.argv = UnderKeeper(Expand(
      command,
      {{"{brief}", cell.io() / "brief.json"}, {"{prompt}", prompt_file}, {"{output}", output}}));
  launch.environment = EnvironmentOutsideRepository();
  std::erase_if(launch.environment, [](const std::string& variable) {
    return RE2::PartialMatch(variable, "^COPPICE_(SEED|USAGE|PROMPT|ISSUE)=");
  });
  launch.environment.insert(
      launch.environment.end(),
      {absl::StrCat("COPPICE_SEED=", place.seed), "COPPICE_USAGE=" + usage.string(),
       "COPPICE_PROMPT=" + prompt_file.string(),
       "COPPICE_ISSUE=" + HeadAndTail(brief.statement(), kMaxVariableBytes),
       "PWD=" + cell.work().string()});
  if (brief.kind() == v1::CANDIDATE_KIND_PATCH) launch.input = prompt_file;
  if (!Mentions(command, "{output}")) launch.printed_bytes_kept = kMaxReplyBytes;
  auto outcome = RequireStarted(command, Supervise(launch, place.stop));
  *report.mutable_usage() = ReadUsage(usage);
  return outcome;
}

std::string DescribeEnd(const v1::Generator& generator, const ProcessOutcome& outcome) {
  return absl::StrCat(
      "`", OneLine(CommandText(generator.command()), 200), "`: ",
      outcome.ending == ProcessOutcome::Ending::kExited
          ? outcome.DescribeExit()
          : "no answer within its `timeout` of " + FormatSpan(FromProto(generator.timeout())));
}

}  // namespace coppice

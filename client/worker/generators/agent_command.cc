#include "client/worker/generators/agent_command.h"

#include <array>
#include <atomic>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/problem/command.h"
#include "base/problem/recipes.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/worker/generators/prompt.h"
#include "client/worker/models/json_fields.h"
#include "client/worker/sandbox/keeper.h"
#include "client/worker/sandbox/start_failure.h"
#include "client/worker/workspace/git.h"
#include "re2/re2.h"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

// Linux takes 128 KiB in one variable.
constexpr size_t kMaxVariableBytes = 120'000;

v1::Usage ReadUsage(const fs::path& path) {
  const nlohmann::json written =
      ParseJson(ReadLeftBehind(path, kMiB).value_or("")).value_or(nlohmann::json());
  v1::Usage usage;
  usage.set_input_tokens(CountAt(written, {"input_tokens"}));
  usage.set_output_tokens(CountAt(written, {"output_tokens"}));
  usage.set_cost_usd(AmountAt(written, {"cost_usd"}));
  return usage;
}

// Once for each agent.
void WarnOfKey(const v1::Generator& generator) {
  static std::array<std::atomic<bool>, 4> warned;
  if (const auto warning = KeyInPlaceOfSubscription(generator);
      warning && !warned.at(static_cast<size_t>(FormatOf(generator))).exchange(true))
    spdlog::warn("{}", *warning);
}

}  // namespace

absl::StatusOr<std::string> ReadLeftBehind(const fs::path& path, int64_t max_bytes) {
  ASSIGN_OR_RETURN(const Fd file, OpenPlainFile(path));
  return ReadAll(file, max_bytes);
}

absl::StatusOr<AgentRun> RunAgentCommand(const v1::Brief& brief, const v1::Transcript& transcript,
                                         const Cell& cell, const fs::path& output,
                                         const Workplace& place) {
  WarnOfKey(brief.generator());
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
    return RE2::PartialMatch(variable, "^COPPICE_(SEED|USAGE|PROMPT|ISSUE|MAX_COST)=");
  });
  launch.environment.insert(
      launch.environment.end(),
      {absl::StrCat("COPPICE_SEED=", place.seed), "COPPICE_USAGE=" + usage.string(),
       "COPPICE_PROMPT=" + prompt_file.string(),
       "COPPICE_ISSUE=" + HeadAndTail(brief.statement(), kMaxVariableBytes),
       "PWD=" + cell.work().string()});
  if (place.allowance.has_cost_usd())
    launch.environment.push_back(
        absl::StrFormat("COPPICE_MAX_COST=%.6f", std::max(place.allowance.cost_usd(), 1e-6)));
  if (brief.kind() == v1::CANDIDATE_KIND_PATCH) launch.input = prompt_file;
  if (!Mentions(command, "{output}") || FormatOf(brief.generator()) != AgentFormat::kPlain)
    launch.printed_bytes_kept = kMaxReplyBytes;
  AgentRun run;
  ASSIGN_OR_RETURN(run.outcome, RequireStarted(command, Supervise(launch, place.stop)));
  run.output = ReadAgentOutput(brief.generator(), run.outcome);
  if (const v1::Usage written = ReadUsage(usage); written.ByteSizeLong() > 0)
    run.output.usage = written;
  return run;
}

std::string AgentRun::DescribeEnd(const v1::Generator& generator) const {
  if (outcome.ending != ProcessOutcome::Ending::kExited)
    return "it ran out of time: its `timeout` is " + FormatSpan(FromProto(generator.timeout()));
  return output.error.empty() ? outcome.DescribeExit() : OneLine(output.error, 1000);
}

v1::Fault AgentRun::AsFault(const v1::Generator& generator) const {
  if (output.limit && RE2::PartialMatch(*output.limit, "(?i)rate limit|per.minute"))
    return MakeFault(v1::FAULT_KIND_THROTTLED, "its agent is at a limit: ", *output.limit);
  if (output.limit)
    return MakeFault(v1::FAULT_KIND_FATAL, "its agent is at a limit: ", *output.limit,
                     "\nResume when that resets, raise the limit, or use another generator.");
  return MakeFault(v1::FAULT_KIND_TRANSIENT, "`", OneLine(CommandText(generator.command()), 200),
                   "`: ", DescribeEnd(generator));
}

// An agent tells its usage as it ends, so one that was cut short has told too little or nothing.
v1::ReportResultRequest AgentRun::Report(bool worked) const {
  v1::ReportResultRequest report;
  *report.mutable_usage() = output.usage;
  report.set_maybe_billed(output.unpriced || outcome.ending != ProcessOutcome::Ending::kExited ||
                          (worked && !Succeeded() && output.usage.ByteSizeLong() == 0));
  return report;
}

}  // namespace coppice

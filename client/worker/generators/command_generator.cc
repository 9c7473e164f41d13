#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/problem/command.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/worker/generators/generators.h"
#include "client/worker/generators/prompt.h"
#include "client/worker/generators/reply.h"
#include "client/worker/sandbox/keeper.h"
#include "client/worker/sandbox/start_failure.h"

namespace coppice {
namespace {

absl::StatusOr<std::string> ReadLeftBehind(const fs::path& path, int64_t max_bytes) {
  ASSIGN_OR_RETURN(const Fd file, OpenPlainFile(path));
  return ReadAll(file, max_bytes);
}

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

v1::Proposal ReadOutput(const fs::path& path) {
  v1::Proposal proposal;
  const auto content = ReadLeftBehind(path, kMaxReplyBytes);
  if (!content.ok()) {
    const v1::FailureKind kind = absl::IsOutOfRange(content.status()) ? v1::FAILURE_KIND_TOO_LARGE
                                                                      : v1::FAILURE_KIND_NO_EDIT;
    *proposal.mutable_failure() =
        MakeFailure(kind, "the command's {output} ", content.status().message());
  } else if (!IsUtf8(*content) || absl::StripAsciiWhitespace(*content).empty()) {
    *proposal.mutable_failure() = MakeFailure(
        v1::FAILURE_KIND_NO_EDIT, "the command's {output} is empty, or is not UTF-8 text");
  } else {
    proposal.set_content(std::string(WithoutByteOrderMark(*content)));
  }
  return proposal;
}

}  // namespace

absl::StatusOr<v1::ReportResultRequest> GenerateWithCommand(const v1::Brief& brief, int64_t seed,
                                                            const LocalBundle& bundle,
                                                            const fs::path& scratch,
                                                            const std::stop_token& stop) {
  const v1::Command& command = brief.generator().command();
  ASSIGN_OR_RETURN(Cell cell, Cell::Create(scratch, false));
  RETURN_IF_ERROR(cell.Add(bundle.files));
  // In the working directory, since coding agents may write nowhere else.
  const fs::path output = cell.work() / ("coppice-output" + brief.suffix());
  const fs::path usage = cell.io() / "usage.json";
  // A command that does not name the file answers as a model does, on its standard output.
  const bool writes_file = Mentions(command, "{output}");

  v1::Transcript transcript =
      WritePrompt(brief, writes_file ? AnswerForm::kFile : AnswerForm::kReply, output.filename());
  std::string prompt;
  for (const v1::PromptMessage& message : transcript.prompt())
    absl::StrAppend(&prompt, prompt.empty() ? "" : "\n\n", TextOf(brief, message));
  RETURN_IF_ERROR(WriteFile(cell.io() / "prompt.md", prompt));
  RETURN_IF_ERROR(WriteFile(cell.io() / "brief.json", ToJsonText(brief, 2)));

  Launch launch = {.environment = OwnEnvironment(),
                   .directory = cell.work(),
                   .limits = {.time = FromProto(brief.generator().timeout())}};
  launch.argv = UnderKeeper(Expand(command, {{"{brief}", cell.io() / "brief.json"},
                                             {"{prompt}", cell.io() / "prompt.md"},
                                             {"{output}", output}}));
  launch.environment.insert(launch.environment.begin(), {absl::StrCat("COPPICE_SEED=", seed),
                                                         "COPPICE_USAGE=" + usage.string()});
  if (!writes_file) launch.printed_bytes_kept = kMaxReplyBytes;
  ASSIGN_OR_RETURN(const Outcome outcome, RequireStarted(command, Supervise(launch, stop)));

  v1::ReportResultRequest report;
  *report.mutable_usage() = ReadUsage(usage);
  v1::Proposal proposal = writes_file ? ReadOutput(output) : ReadReply(brief, outcome.out);
  // What an agent left before it failed was paid for. With nothing left, it is the agent that
  // broke.
  if (!outcome.Succeeded() && proposal.has_failure()) {
    const bool exited = outcome.ending == Outcome::Ending::kExited;
    *report.mutable_fault() =
        MakeFault(v1::FAULT_KIND_TRANSIENT, "`", OneLine(CommandText(command), 200), "`: ",
                  exited ? outcome.DescribeExit()
                         : "no answer within its `timeout` of " + FormatSpan(launch.limits.time));
    return report;
  }
  if (writes_file) {
    proposal.set_operation(WholeOperation(brief));
    proposal.MergeFrom(ReadLabels(outcome.out));
  }
  transcript.set_reply(outcome.out + outcome.err);
  *proposal.mutable_transcript() = std::move(transcript);
  *report.mutable_proposal() = std::move(proposal);
  return report;
}

}  // namespace coppice

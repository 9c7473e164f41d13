#include "absl/strings/ascii.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/problem/command.h"
#include "base/text.h"
#include "client/worker/generators/agent_command.h"
#include "client/worker/generators/generators.h"
#include "client/worker/generators/prompt.h"
#include "client/worker/generators/reply.h"

namespace coppice {
namespace {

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

absl::StatusOr<v1::ReportResultRequest> GenerateWithCommand(const v1::Brief& brief,
                                                            const Workplace& place) {
  ASSIGN_OR_RETURN(Cell cell, Cell::Create(place.scratch, false));
  RETURN_IF_ERROR(cell.Add(place.bundle.files));
  // In the working directory, since coding agents may write nowhere else.
  const fs::path output = cell.work() / ("coppice-output" + brief.suffix());
  // A command that does not name the file answers as a model does, on its standard output.
  const bool writes_file = Mentions(brief.generator().command(), "{output}");
  v1::Transcript transcript =
      WritePrompt(brief, writes_file ? AnswerForm::kFile : AnswerForm::kReply, output.filename());
  ASSIGN_OR_RETURN(const AgentRun run, RunAgentCommand(brief, transcript, cell, output, place));
  const std::string& words = run.output.words;
  const bool sound = run.Succeeded() && !run.output.limit;
  v1::Proposal proposal = writes_file ? ReadOutput(output)
                          : sound     ? ReadReply(brief, words)
                                      : ReadMarkedUpReply(brief, words);
  v1::ReportResultRequest report = run.Report(!proposal.has_failure());
  // What an agent left before it failed was paid for. With nothing left, it is the agent that
  // broke.
  if (!sound && proposal.has_failure()) {
    *report.mutable_fault() = run.AsFault(brief.generator());
    return report;
  }
  if (writes_file) {
    proposal.set_technique(WholeTechnique(brief));
    proposal.MergeFrom(ReadLabels(words));
  }
  transcript.set_reply(words + run.outcome.err);
  *proposal.mutable_transcript() = std::move(transcript);
  *report.mutable_proposal() = std::move(proposal);
  return report;
}

}  // namespace coppice

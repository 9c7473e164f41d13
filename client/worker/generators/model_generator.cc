#include "base/errors.h"
#include "client/worker/generators/generators.h"
#include "client/worker/generators/prompt.h"
#include "client/worker/generators/reply.h"

namespace coppice {

absl::StatusOr<v1::ReportResultRequest> GenerateWithModel(const v1::Brief& brief,
                                                          const CallContext& context) {
  return AskOnce(brief, WritePrompt(brief, AnswerForm::kReply), context,
                 [&](absl::string_view reply) { return ReadReply(brief, reply); });
}

absl::StatusOr<v1::ReportResultRequest> AskOnce(
    const v1::Brief& brief, v1::Transcript transcript, const CallContext& context,
    absl::FunctionRef<v1::Proposal(absl::string_view)> read) {
  ASSIGN_OR_RETURN(const ChatAnswer answer,
                   Ask(brief.generator().model(), MessagesOf(brief, transcript), context,
                       TimeoutOf(brief.generator())));
  v1::ReportResultRequest report = ReportOfCall(answer);
  if (answer.fault) return report;
  v1::Proposal& proposal = *report.mutable_proposal();
  if (const auto failure = Unfinished(answer)) {
    *proposal.mutable_failure() = *failure;
    proposal.set_cut_off(failure->message());
  } else {
    proposal = read(answer.text);
  }
  transcript.set_reply(answer.text);
  *proposal.mutable_transcript() = std::move(transcript);
  return report;
}

}  // namespace coppice

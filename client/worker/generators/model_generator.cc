#include "base/errors.h"
#include "base/failure.h"
#include "base/text.h"
#include "base/times.h"
#include "client/worker/generators/generators.h"
#include "client/worker/generators/prompt.h"
#include "client/worker/generators/reply.h"

namespace coppice {
namespace {

v1::Proposal Interpret(const ChatAnswer& answer,
                       absl::FunctionRef<v1::Proposal(absl::string_view)> read) {
  v1::Proposal proposal;
  if (answer.truncated) {
    *proposal.mutable_failure() =
        MakeFailure(v1::FAILURE_KIND_TRUNCATED, "the reply was cut off by the token limit");
  } else if (!answer.refusal.empty()) {
    *proposal.mutable_failure() = MakeFailure(
        v1::FAILURE_KIND_NO_EDIT, "the model declined: ", OneLine(answer.refusal, 1000));
  } else {
    proposal = read(answer.text);
  }
  return proposal;
}

}  // namespace

absl::StatusOr<v1::ReportResultRequest> GenerateWithModel(const v1::Brief& brief,
                                                          const Endpoint& endpoint,
                                                          const std::stop_token& stop) {
  return AskOnce(brief, WritePrompt(brief, AnswerForm::kReply), endpoint, stop,
                 [&](absl::string_view reply) { return ReadReply(brief, reply); });
}

absl::StatusOr<v1::ReportResultRequest> AskOnce(
    const v1::Brief& brief, v1::Transcript transcript, const Endpoint& endpoint,
    const std::stop_token& stop, absl::FunctionRef<v1::Proposal(absl::string_view)> read) {
  ASSIGN_OR_RETURN(const ChatAnswer answer,
                   Ask(brief.generator().model(), MessagesOf(brief, transcript), endpoint,
                       FromProto(brief.generator().timeout()), stop));
  v1::ReportResultRequest report;
  *report.mutable_usage() = answer.usage;
  if (answer.fault) {
    *report.mutable_fault() = *answer.fault;
    return report;
  }
  transcript.set_reply(answer.text);
  *(*report.mutable_proposal() = Interpret(answer, read)).mutable_transcript() =
      std::move(transcript);
  return report;
}

}  // namespace coppice

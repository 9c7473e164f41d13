#include "base/errors.h"
#include "base/failure.h"
#include "base/text.h"
#include "base/times.h"
#include "client/worker/generators/generators.h"
#include "client/worker/generators/prompt.h"
#include "client/worker/generators/reply.h"
#include "client/worker/models/chat.h"
#include "client/worker/models/provider.h"

namespace coppice {
namespace {

v1::FaultKind KindOf(const absl::Status& status) {
  if (absl::IsFailedPrecondition(status)) return v1::FAULT_KIND_FATAL;
  return absl::IsOutOfRange(status) ? v1::FAULT_KIND_REJECTED : v1::FAULT_KIND_TRANSIENT;
}

v1::Proposal Interpret(const v1::Brief& brief, const ChatAnswer& answer) {
  v1::Proposal proposal;
  if (answer.truncated) {
    *proposal.mutable_failure() =
        MakeFailure(v1::FAILURE_KIND_TRUNCATED, "the reply was cut off by the token limit");
  } else if (!answer.refusal.empty()) {
    *proposal.mutable_failure() = MakeFailure(
        v1::FAILURE_KIND_NO_EDIT, "the model declined: ", OneLine(answer.refusal, 1000));
  } else {
    proposal = ReadReply(brief, answer.text);
  }
  return proposal;
}

}  // namespace

absl::StatusOr<v1::ReportResultRequest> GenerateWithModel(const v1::Brief& brief,
                                                          const Endpoint& endpoint,
                                                          const std::stop_token& stop) {
  const v1::Model& model = brief.generator().model();
  ASSIGN_OR_RETURN(const Provider provider,
                   Provider::Find(endpoint.api_base.empty() ? model.api_base() : endpoint.api_base,
                                  model.api_key_env(), "/chat/completions"));
  v1::Transcript transcript = WritePrompt(brief, AnswerForm::kReply);
  std::vector<ChatMessage> messages;
  for (const v1::PromptMessage& message : transcript.prompt())
    messages.push_back({message.role(), TextOf(brief, message)});
  const std::string body = ChatRequestBody(model, messages);
  const auto response = provider.Post(body, FromProto(brief.generator().timeout()), stop);
  if (absl::IsCancelled(response.status())) return response.status();
  const ChatAnswer answer =
      response.ok() ? ReadChatResponse(model, *response, body.size())
                    : ChatAnswer{MakeFault(KindOf(response.status()), response.status().message())};
  v1::ReportResultRequest report;
  *report.mutable_usage() = answer.usage;
  if (answer.fault) {
    (*report.mutable_fault() = *answer.fault).set_message(provider.Blame(answer.fault->message()));
    return report;
  }
  transcript.set_reply(answer.text);
  *(*report.mutable_proposal() = Interpret(brief, answer)).mutable_transcript() =
      std::move(transcript);
  return report;
}

}  // namespace coppice

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/text.h"
#include "base/times.h"
#include "client/worker/generators/generators.h"
#include "client/worker/generators/prompt.h"
#include "client/worker/generators/reply.h"
#include "client/worker/models/chat.h"

namespace coppice {
namespace {

constexpr char kOpenAi[] = "https://api.openai.com/v1";
// Shorter ones are the stand-ins that local servers take, such as `none`, and may be plain words.
constexpr size_t kShortestRealKey = 12;

std::string ApiBase(const v1::Model& model, const Endpoint& endpoint) {
  for (const std::string& base :
       {endpoint.api_base, model.api_base(), Environment("OPENAI_BASE_URL")}) {
    if (!base.empty()) return base;
  }
  return kOpenAi;
}

// A password or a query may be a secret.
std::string ForDisplay(std::string url) {
  RE2::GlobalReplace(&url, R"((//)[^/]*@|\?.*)", R"(\1)");
  return url;
}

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
  const std::string base = ApiBase(model, endpoint);
  const std::string variable = model.api_key_env().empty() ? "OPENAI_API_KEY" : model.api_key_env();
  const std::string key(absl::StripAsciiWhitespace(Environment(variable)));
  if (key.empty() && (base == kOpenAi || !model.api_key_env().empty())) {
    return absl::FailedPreconditionError(
        absl::StrCat("$", variable, " is not set. Set it, or name another endpoint than ",
                     ForDisplay(base), " with --api-base"));
  }
  if (std::ranges::any_of(key, absl::ascii_iscntrl))
    return absl::FailedPreconditionError("$" + variable +
                                         " holds a line break or a control character");

  v1::Transcript transcript = WritePrompt(brief, AnswerForm::kReply);
  std::vector<ChatMessage> messages;
  for (const v1::PromptMessage& message : transcript.prompt())
    messages.push_back({message.role(), TextOf(brief, message)});
  HttpRequest request = {ChatUrl(base),
                         {"Content-Type: application/json"},
                         ChatRequestBody(model, messages),
                         FromProto(brief.generator().timeout())};
  if (!key.empty()) request.headers.push_back("Authorization: Bearer " + key);

  auto response = Post(request, stop);
  if (absl::IsCancelled(response.status())) return response.status();
  // Providers quote a key that they refuse.
  if (response.ok() && key.size() >= kShortestRealKey)
    absl::StrReplaceAll({{key, "[key]"}}, &response->body);
  const ChatAnswer answer =
      response.ok() ? ReadChatResponse(model, *response, request.body.size())
                    : ChatAnswer{MakeFault(KindOf(response.status()), response.status().message())};
  v1::ReportResultRequest report;
  *report.mutable_usage() = answer.usage;
  if (answer.fault) {
    (*report.mutable_fault() = *answer.fault)
        .set_message(ToUtf8(absl::StrCat(ForDisplay(request.url), ": ", answer.fault->message())));
    return report;
  }
  transcript.set_reply(answer.text);
  *(*report.mutable_proposal() = Interpret(brief, answer)).mutable_transcript() =
      std::move(transcript);
  return report;
}

}  // namespace coppice

#include "client/worker/models/ask.h"

#include "base/errors.h"
#include "base/failure.h"
#include "client/worker/models/provider.h"

namespace coppice {
namespace {

v1::FaultKind KindOf(const absl::Status& status) {
  if (absl::IsFailedPrecondition(status)) return v1::FAULT_KIND_FATAL;
  return absl::IsOutOfRange(status) ? v1::FAULT_KIND_REJECTED : v1::FAULT_KIND_TRANSIENT;
}

}  // namespace

absl::StatusOr<ChatAnswer> Ask(const v1::Model& model, const std::vector<ChatMessage>& messages,
                               const Endpoint& endpoint, absl::Duration timeout,
                               const std::stop_token& stop, const std::vector<Tool>& tools) {
  ASSIGN_OR_RETURN(const Provider provider,
                   Provider::Find(endpoint.api_base.empty() ? model.api_base() : endpoint.api_base,
                                  model.api_key_env(), "/chat/completions"));
  const std::string body = ChatRequestBody(model, messages, tools);
  const auto response = provider.Post(body, timeout, stop);
  if (absl::IsCancelled(response.status())) return response.status();
  ChatAnswer answer =
      response.ok() ? ReadChatResponse(model, *response, body.size())
                    : ChatAnswer{MakeFault(KindOf(response.status()), response.status().message())};
  if (answer.fault) answer.fault->set_message(provider.Blame(answer.fault->message()));
  return answer;
}

}  // namespace coppice

#include "client/worker/models/ask.h"

#include <atomic>
#include "base/errors.h"
#include "base/failure.h"
#include "base/text.h"
#include "client/worker/models/provider.h"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

constexpr int kUsualBytesPerToken = 4;

// Ollama drops what does not fit its context, and says so only in its own log.
void WarnIfCut(const v1::Model& model, const v1::Usage& usage, int64_t request_bytes) {
  static std::atomic<bool> warned = false;
  if (usage.input_tokens() > 0 &&
      usage.input_tokens() < request_bytes / (2 * kUsualBytesPerToken) && !warned.exchange(true))
    spdlog::warn(
        "`{}` read only {} tokens of a prompt of {} bytes; raise OLLAMA_CONTEXT_LENGTH on its "
        "server",
        Printable(model.name()), usage.input_tokens(), request_bytes);
}

v1::FaultKind KindOfError(const absl::Status& status) {
  if (absl::IsFailedPrecondition(status)) return v1::FAULT_KIND_FATAL;
  return absl::IsOutOfRange(status) ? v1::FAULT_KIND_REJECTED : v1::FAULT_KIND_TRANSIENT;
}

}  // namespace

absl::StatusOr<ChatAnswer> Ask(const v1::Model& model, const std::vector<ChatMessage>& messages,
                               const Endpoint& endpoint, absl::Duration timeout,
                               const std::stop_token& stop, const Tools& tools) {
  ASSIGN_OR_RETURN(const Provider provider,
                   Provider::Find(model, endpoint.api_base, RouteOf(model)));
  const std::string body = ChatRequestBody(model, messages, tools);
  const auto turn =
      endpoint.throttle->Start(provider.url(), model, std::ssize(body) / kUsualBytesPerToken, stop);
  if (!turn) return absl::CancelledError("stopped");
  const auto response = provider.Post(body, timeout, stop);
  ChatAnswer answer =
      response.ok()
          ? ReadChatResponse(model, *response, body.size())
          : ChatAnswer{MakeFault(KindOfError(response.status()), response.status().message())};
  endpoint.throttle->End(provider.url(), model, *turn, answer);
  if (absl::IsCancelled(response.status())) return response.status();
  if (model.provider() == v1::PROVIDER_OLLAMA) WarnIfCut(model, answer.usage, std::ssize(body));
  if (answer.fault) answer.fault->set_message(provider.Blame(answer.fault->message()));
  return answer;
}

}  // namespace coppice

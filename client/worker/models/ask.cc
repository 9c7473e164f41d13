#include "client/worker/models/ask.h"

#include <atomic>
#include <functional>

#include "base/failure.h"
#include "base/models/prices.h"
#include "base/problem/models.h"
#include "base/text.h"
#include "base/usage.h"
#include "client/worker/models/http_fault.h"
#include "client/worker/models/provider.h"
#include "re2/re2.h"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

constexpr int kUsualBytesPerToken = 4;
// A call that may write less than this would be paid for in vain.
constexpr int64_t kLeastUsefulTokens = 256;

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

// Some servers cannot stream, or cannot count a stream's tokens, and some accounts may not stream.
bool RefusesToStream(const HttpResponse& response) {
  static const LazyRE2 kStream = {R"((?i)\bstream(_options|ing)?\b|include_usage)"};
  return (response.status == 400 || response.status == 422) &&
         RE2::PartialMatch(response.body, *kStream);
}

struct Exchange {
  ChatAnswer answer;
  // Its status is 0 if none came.
  HttpResponse response;
};

Exchange Send(const Provider& provider, const ChatRequest& request, absl::Duration timeout,
              const std::stop_token& stop) {
  ChatReader reader(request);
  auto response = provider.Post(ChatRequestBody(request), timeout, stop,
                                std::bind_front(&ChatReader::Take, &reader));
  if (!response.ok()) return {{FaultOf(response.status())}};
  return {reader.Finish(*response), *std::move(response)};
}

}  // namespace

absl::StatusOr<ChatAnswer> Ask(const v1::Model& model, const std::vector<ChatMessage>& messages,
                               const CallContext& context, absl::Duration timeout) {
  return AskWithin(AffordableLimit(model, PromptBytes(messages, {}), context.allowance), model,
                   messages, {}, context, timeout);
}

absl::StatusOr<ChatAnswer> AskWithin(int64_t limit, const v1::Model& model,
                                     const std::vector<ChatMessage>& messages, const Tools& tools,
                                     const CallContext& context, absl::Duration timeout) {
  if (limit > 0 && limit < std::min(kLeastUsefulTokens, OutputLimit(model)))
    return ChatAnswer{MakeFault(v1::FAULT_KIND_REJECTED,
                                "its share of the budget cannot pay for a call of this size")};
  const auto find = [&] {
    return Provider::Find(model, tools.list.empty() ? Provider::Use::kText : Provider::Use::kTools,
                          context);
  };
  auto found = find();
  if (absl::IsFailedPrecondition(found.status()) || absl::IsCancelled(found.status()))
    return found.status();
  if (!found.ok()) return ChatAnswer{FaultOf(found.status())};
  const Provider& provider = *found;
  ChatRequest request = {model, messages, tools, provider.api(), limit, provider.is_first_party()};
  const int64_t prompt_bytes = PromptBytes(messages, tools);
  Throttle& throttle = *context.endpoint.throttle;
  const auto turn =
      throttle.Start(provider.url(), model, prompt_bytes / kUsualBytesPerToken, context.stop);
  if (!turn) return absl::CancelledError("stopped");

  Exchange exchange = Send(provider, request, timeout, context.stop);
  if (RefusesToStream(exchange.response)) {
    request.stream = false;
    exchange = Send(provider, request, timeout, context.stop);
  }
  if (const int status = exchange.response.status;
      (status == 401 || status == 403) && provider.has_renewable_key()) {
    context.endpoint.keys->Forget();
    if (const auto renewed = find(); renewed.ok())
      exchange = Send(*renewed, request, timeout, context.stop);
  }
  ChatAnswer& answer = exchange.answer;
  throttle.End(provider.url(), model, *turn, answer);
  if (answer.fault && context.stop.stop_requested()) return absl::CancelledError("stopped");
  if (model.provider() == v1::PROVIDER_OLLAMA) WarnIfCut(model, answer.usage, prompt_bytes);
  if (answer.fault) answer.fault->set_message(provider.Blame(answer.fault->message()));
  return std::move(answer);
}

int64_t AffordableLimit(const v1::Model& model, int64_t prompt_tokens,
                        const v1::Budget& allowance) {
  const bool counted = allowance.has_tokens() || allowance.has_cost_usd();
  if (!counted && !SpeaksMessages(model)) return OwnOutputLimit(model);
  const int64_t most = OutputLimit(model);
  auto limit = static_cast<double>(most);
  if (allowance.has_tokens())
    limit = std::min(limit, static_cast<double>(allowance.tokens() - prompt_tokens));
  if (const double rate = RatesOf(model, Now(), prompt_tokens).value_or(Rates()).output;
      allowance.has_cost_usd() && rate > 0) {
    const double left = allowance.cost_usd() - WorstCase(model, prompt_tokens, 0, Now()).cost_usd();
    limit = std::min(limit, (left + kMoneyTolerance) * 1e6 / rate);
  }
  return std::min(most, static_cast<int64_t>(std::max(limit, 1.0)));
}

v1::ReportResultRequest ReportOfCall(const ChatAnswer& answer) {
  v1::ReportResultRequest report;
  *report.mutable_usage() = answer.usage;
  report.set_maybe_billed(answer.maybe_billed);
  if (answer.fault) *report.mutable_fault() = *answer.fault;
  return report;
}

std::optional<v1::Failure> Unfinished(const ChatAnswer& answer) {
  if (answer.truncated)
    return MakeFailure(v1::FAILURE_KIND_TRUNCATED, "the reply was cut off by the token limit");
  if (answer.refusal.empty()) return std::nullopt;
  return MakeFailure(v1::FAILURE_KIND_NO_EDIT,
                     "the model declined: ", OneLine(answer.refusal, 1000));
}

}  // namespace coppice

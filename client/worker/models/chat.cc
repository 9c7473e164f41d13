#include "client/worker/models/chat.h"

#include <algorithm>

#include "base/problem/models.h"
#include "base/usage.h"
#include "client/worker/models/dialect.h"
#include "client/worker/models/http_fault.h"

namespace coppice {
namespace {

using nlohmann::json;

const Dialect& DialectOf(const v1::Model& model) {
  const v1::ModelApi api = ApiOf(model);
  return api == v1::MODEL_API_MESSAGES    ? kMessagesApi
         : api == v1::MODEL_API_RESPONSES ? kResponsesApi
                                          : kChatApi;
}

v1::Usage Priced(const v1::Model& model, const TokenCounts& counts) {
  const int64_t read = std::min(counts.cache_read, counts.input);
  const int64_t written = std::min(counts.cache_written, counts.input - read);
  v1::Usage usage;
  usage.set_input_tokens(counts.input);
  usage.set_output_tokens(counts.output);
  usage.set_cached_tokens(read);
  usage.set_reasoning_tokens(std::min(counts.reasoning, counts.output));
  usage.set_cost_usd((static_cast<double>(counts.input - read - written) * model.input_price() +
                      static_cast<double>(read) * CacheReadPrice(model) +
                      static_cast<double>(written) * CacheWritePrice(model) +
                      static_cast<double>(counts.output) * model.output_price()) /
                     1e6);
  return usage;
}

}  // namespace

const char* RouteOf(const v1::Model& model) { return DialectOf(model).route; }

std::string ChatRequestBody(const v1::Model& model, const std::vector<ChatMessage>& messages,
                            const Tools& tools) {
  Json body = {{"model", model.name()}};
  DialectOf(model).write(model, messages, tools, body);
  if (model.has_temperature()) body["temperature"] = model.temperature();
  if (model.has_top_p()) body["top_p"] = model.top_p();
  if (!model.extra_body().empty())
    body.merge_patch(Json(ParseJson(model.extra_body()).value_or(json::object())));
  return Dump(body);
}

ChatAnswer ReadChatResponse(const v1::Model& model, const HttpResponse& response,
                            size_t request_bytes) {
  const Dialect& dialect = DialectOf(model);
  const json body = ParseJson(response.body).value_or(json());
  v1::Usage usage = Priced(model, dialect.count(At(body, {"usage"})));
  std::optional<ChatAnswer> answer = dialect.read(body);
  if (response.status != 200 || !answer || !At(body, {"error"}).is_null())
    return {.fault = FaultOf(response, body), .usage = usage};
  // llama.cpp's Responses API calls a reply that it cut off completed.
  const int64_t limit = std::max(model.max_tokens(), model.max_completion_tokens());
  if (&dialect == &kResponsesApi && limit > 0 && usage.output_tokens() >= limit)
    answer->truncated = true;
  if (Tokens(usage) == 0) {
    // On the high side, since a budget rests on it.
    constexpr int kBytesPerToken = 3;
    usage = Priced(model, {static_cast<int64_t>(request_bytes) / kBytesPerToken,
                           std::ssize(response.body) / kBytesPerToken});
    usage.set_estimated(true);
  }
  // A router says what it charged.
  if (const json& cost = At(body, {"usage", "cost"}); cost.is_number() && !model.has_input_price())
    usage.set_cost_usd(std::clamp(cost.get<double>(), 0.0, 1e6));
  answer->usage = usage;
  answer->turn.role = "assistant";
  answer->turn.text = answer->text;
  return *answer;
}

}  // namespace coppice

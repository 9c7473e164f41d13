#include "client/worker/models/chat.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "base/failure.h"
#include "base/limits.h"
#include "base/times.h"
#include "base/usage.h"
#include "client/worker/models/dialect.h"
#include "client/worker/models/http_fault.h"

namespace coppice {
namespace {

using nlohmann::json;

// For an estimate. On the high side, since a budget rests on it.
constexpr int kBytesPerToken = 3;
// What an API wraps each message in.
constexpr int kMessageOverheadBytes = 16;

const Dialect& DialectOf(v1::ModelApi api) {
  return api == v1::MODEL_API_MESSAGES    ? kMessagesApi
         : api == v1::MODEL_API_RESPONSES ? kResponsesApi
                                          : kChatApi;
}

// Vertex has Claude's name in the URL and its version in the body. Its other models go by maker.
void AddressToVertex(const ChatRequest& request, Json& body) {
  if (request.api == v1::MODEL_API_MESSAGES) {
    body.erase("model");
    body["anthropic_version"] = "vertex-2023-10-16";
  } else if (!absl::StrContains(request.model.name(), '/')) {
    body["model"] = "google/" + request.model.name();
  }
}

// With the user's own upstream key, OpenRouter's `cost` is only its fee. Otherwise that holds the
// upstream's.
double ChargeOfRouter(const json& usage) {
  const double cost = AmountAt(usage, {"cost"});
  const bool own_key = cost == 0 || At(usage, {"is_byok"}) == true;
  return cost + (own_key ? AmountAt(usage, {"cost_details", "upstream_inference_cost"}) : 0);
}

// A gateway that gives up after a wait leaves the model at work. One that does so at once is down.
bool GatewayGaveUp(int status, absl::Duration waited) {
  return (status == 504 || status == 524) && waited > absl::Seconds(10);
}

}  // namespace

const char* RouteOf(v1::ModelApi api) { return DialectOf(api).route; }

std::string ChatRequestBody(const ChatRequest& request) {
  const v1::Model& model = request.model;
  Json body = {{"model", model.name()}};
  DialectOf(request.api).write(request, body);
  if (request.stream) body["stream"] = true;
  if (model.provider() == v1::PROVIDER_VERTEX) AddressToVertex(request, body);
  if (model.has_temperature()) body["temperature"] = model.temperature();
  if (model.has_top_p()) body["top_p"] = model.top_p();
  if (!model.extra_body().empty())
    body.merge_patch(Json(ParseJson(model.extra_body()).value_or(json::object())));
  return Dump(body);
}

int64_t PromptBytes(const std::vector<ChatMessage>& messages, const Tools& tools) {
  size_t bytes = 0;
  for (const ChatMessage& message : messages)
    bytes += std::max(message.text.size(), message.verbatim.size()) + kMessageOverheadBytes;
  for (const Tool& tool : tools.list)
    bytes += tool.name.size() + tool.description.size() + Dump(SchemaOf(tool)).size();
  return static_cast<int64_t>(bytes);
}

ChatReader::ChatReader(const ChatRequest& request)
    : request_(request), start_(Now()), whole_(std::make_unique<json>(json::object())) {}

ChatReader::~ChatReader() = default;

Flow ChatReader::Take(absl::string_view event) {
  streamed_ = true;
  said_done_ = event == "[DONE]";
  if (said_done_) return Flow::kComplete;
  const json parsed = ParseJson(event).value_or(json());
  if (parsed.is_null()) {
    // It may have been a part of the answer.
    (*whole_)["error"] = "an event of the stream is no JSON";
  } else if (!At(parsed, {"error"}).is_null()) {
    (*whole_)["error"] = At(parsed, {"error"});
  } else if (DialectOf(request_.api).fold(parsed, *whole_)) {
    return Flow::kComplete;
  }
  if (whole_->contains("error")) return Flow::kComplete;
  // A stream is many times the size of its answer, so it is the answer that is held to the limit.
  if ((unweighed_bytes_ += event.size()) < kMaxReplyBytes) return Flow::kGoOn;
  unweighed_bytes_ = 0;
  return whole_->dump().size() > kMaxReplyBytes ? Flow::kTooLarge : Flow::kGoOn;
}

ChatAnswer ChatReader::Finish(const HttpResponse& response) {
  const Dialect& dialect = DialectOf(request_.api);
  const json body = streamed_ ? std::move(*whole_) : ParseJson(response.body).value_or(json());
  const bool failed =
      (response.status != 200 && response.status != 0) || !At(body, {"error"}).is_null();
  const bool whole = streamed_ ? dialect.is_whole(body) : response.broken.ok();
  std::optional<ChatAnswer> answer = failed || !whole ? std::nullopt : dialect.read(body);
  if (answer && std::ssize(answer->text) > kMaxReplyBytes) answer = {.fault = FaultOf(TooLarge())};
  if (!answer && (failed || whole)) {
    return {.fault = FaultOf(response, body),
            .usage = streamed_ && body.size() > 1 ? Estimate(body) : UsageOf(body),
            .maybe_billed = GatewayGaveUp(response.status, Now() - start_)};
  }
  if (!answer) {
    return {.fault = FaultOf(response.broken.ok()
                                 ? absl::UnavailableError("the stream ended before its answer did")
                                 : response.broken),
            .usage = Estimate(body),
            .maybe_billed = true};
  }
  answer->usage = UsageOf(body);
  // llama.cpp's Responses API calls a reply that it cut off completed.
  if (&dialect == &kResponsesApi && request_.limit > 0 &&
      answer->usage.output_tokens() >= request_.limit)
    answer->truncated = true;
  if (Tokens(answer->usage) == 0) {
    answer->usage = Estimate(body);
    // A stream that broke just before its usage may have hidden much reasoning.
    answer->maybe_billed = streamed_ && !said_done_;
  }
  answer->turn.role = "assistant";
  answer->turn.text = answer->text;
  return *answer;
}

v1::Usage ChatReader::UsageOf(const json& body) const {
  const json& told = At(body, {"usage"});
  v1::Usage usage = Priced(request_.model, DialectOf(request_.api).count(told), Now());
  if (const double charge = ChargeOfRouter(told); charge > 0 && !request_.model.has_input_price())
    usage.set_cost_usd(charge);
  return usage;
}

// The provider's counts where it gave any, and otherwise from the lengths of the texts.
v1::Usage ChatReader::Estimate(const json& body) const {
  TokenCounts counts = DialectOf(request_.api).count(At(body, {"usage"}));
  if (counts.input == 0)
    counts.input = PromptBytes(request_.messages, request_.tools) / kBytesPerToken;
  const int64_t written = std::ssize(body.dump()) / kBytesPerToken;
  counts.output =
      std::max(counts.output, request_.limit > 0 ? std::min(written, request_.limit) : written);
  v1::Usage usage = Priced(request_.model, counts, Now());
  usage.set_cost_usd(std::max(usage.cost_usd(), UsageOf(body).cost_usd()));
  usage.set_estimated(true);
  return usage;
}

}  // namespace coppice

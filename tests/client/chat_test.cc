#include "client/worker/models/chat.h"

#include "absl/time/clock.h"
#include "base/times.h"
#include "client/worker/models/ask.h"
#include "client/worker/models/event_stream.h"
#include "client/worker/models/provider.h"
#include "tests/support.h"

namespace coppice {
namespace {

const std::vector<ChatMessage> kPrompt = {{"user", std::string(2984, 'p')}};
const Tools kNoTools;

ChatAnswer ReadAs(const std::string& settings, const HttpResponse& response,
                  const std::vector<std::string>& events = {},
                  v1::ModelApi api = v1::MODEL_API_CHAT) {
  const auto model = Proto<v1::Model>(settings);
  const ChatRequest request = {model, kPrompt, kNoTools, api};
  ChatReader reader(request);
  for (const std::string& event : events) {
    if (reader.Take(event) != Flow::kGoOn) break;
  }
  return reader.Finish(response);
}

ChatAnswer Read(const HttpResponse& response) {
  return ReadAs("input_price: 10 cached_input_price: 1 output_price: 100", response);
}

std::string BodyFor(const std::string& settings, int64_t limit = 0) {
  return ChatRequestBody(
      {Proto<v1::Model>(settings), {{"user", "hi"}}, {}, v1::MODEL_API_CHAT, limit});
}

TEST(Chat, SendsOnlyWhatTheProblemSet) {
  EXPECT_EQ(BodyFor("name: 'm' input_price: 1"),
            R"({"model":"m","messages":[{"role":"user","content":"hi"}],)"
            R"("stream_options":{"include_usage":true},"stream":true})");
  EXPECT_THAT(BodyFor("temperature: 0"), HasSubstr(R"("temperature":0.0)"));
}

TEST(Chat, NamesItsLimitAsTheModelNeeds) {
  EXPECT_THAT(BodyFor("name: 'm'", 5), HasSubstr(R"("max_tokens":5)"));
  EXPECT_THAT(BodyFor("max_completion_tokens: 9", 5), HasSubstr(R"("max_completion_tokens":5)"));
  EXPECT_THAT(BodyFor("name: 'gpt-6-luna'", 5), HasSubstr(R"("max_completion_tokens":5)"));
}

TEST(Chat, LimitsItsOutputToWhatTheAllowancePaysFor) {
  const auto limit = [](const std::string& settings, const std::string& allowance) {
    return AffordableLimit(Proto<v1::Model>(settings + " input_price: 8 output_price: 10"), 1000,
                           Proto<v1::Budget>(allowance));
  };
  // The prompt may be written to a cache, at $10.
  EXPECT_EQ(limit("name: 'gpt-6-luna'", "cost_usd: 0.11"), 10'000);
  EXPECT_EQ(limit("name: 'gpt-6-luna'", "cost_usd: 0.11 tokens: 3000"), 2000);
  EXPECT_EQ(limit("name: 'gpt-6-luna'", "cost_usd: 100"), 128'000);
  EXPECT_EQ(limit("name: 'gpt-6-luna'", ""), 0);
  EXPECT_EQ(limit("name: 'm' max_tokens: 7", "cost_usd: 0.11"), 7);
  EXPECT_EQ(limit("name: 'm'", "cost_usd: 0.11"), 0);
  EXPECT_EQ(limit("name: 'm' api: MODEL_API_MESSAGES", ""), 64'000);
}

TEST(EventStreams, AreSplitAlikeWhereverTheirBytesAre) {
  const std::string text =
      ": ping\r\n\r\nevent: a\r\ndata: one\r\ndata:two\r\n\r\ndata:  three\n\nid: 4\rdata: four";
  for (size_t size = 1; size <= text.size(); ++size) {
    std::vector<std::string> events;
    const auto keep = [&](absl::string_view data) { events.emplace_back(data); };
    EventStream stream;
    for (size_t at = 0; at < text.size(); at += size) stream.Feed(text.substr(at, size), keep);
    stream.Close(keep);
    EXPECT_THAT(events, ElementsAre("one\ntwo", " three", "four")) << size;
  }
}

TEST(Chat, TellsToolCallsOfOneIndexApartAndKeepsTheirSignatures) {
  const ChatAnswer answer = ReadAs(
      "", {200},
      {R"({"choices": [{"delta": {"tool_calls": [{"index": 0, "id": "a", "extra_content": {"s": 1},
          "function": {"name": "read", "arguments": "{}"}}]}}]})",
       R"({"choices": [{"delta": {"tool_calls": [{"index": 0, "id": "b",
          "function": {"name": "list", "arguments": "{"}}]}}]})",
       R"({"choices": [{"delta": {"tool_calls": [{"id": "", "function": {"name": "",
          "arguments": "}"}}]}, "finish_reason": "stop"}]})"});
  ASSERT_EQ(answer.calls.size(), 2U);
  EXPECT_EQ(answer.calls[1].id + answer.calls[1].name + answer.calls[1].arguments, "blist{}");
  EXPECT_THAT(answer.turn.verbatim, HasSubstr(R"("extra_content":{"s":1})"));
}

TEST(Chat, KeepsAWholeAnswerWhoseStreamBreaksBeforeItsUsage) {
  const ChatAnswer answer =
      ReadAs("", {.status = 200, .broken = absl::UnavailableError("reset")},
             {R"({"choices": [{"delta": {"content": "all"}, "finish_reason": "stop"}]})"});
  EXPECT_EQ(answer.text, "all");
  EXPECT_TRUE(answer.usage.estimated() && answer.maybe_billed);
}

TEST(Chat, TakesNoStreamThatLacksAPart) {
  const std::string start = R"({"choices": [{"delta": {"content": "half"}}]})";
  const std::string end = R"({"choices": [{"delta": {}, "finish_reason": "stop"}]})";
  EXPECT_TRUE(ReadAs("", {200}, {start, "[DONE]"}).fault);
  EXPECT_TRUE(ReadAs("", {200}, {start, R"({"choices": [{"del)", end}).fault);
  EXPECT_FALSE(ReadAs("", {200}, {start, end}).fault);
  EXPECT_FALSE(ReadAs("", {200}, {start, R"({"choices": [], "usage": {}})", "[DONE]"}).fault);
}

TEST(Chat, CountsWhatARouterCharged) {
  const auto cost = [](const std::string& settings, const std::string& fields) {
    return ReadAs(settings, {200,
                             {},
                             R"({"choices": [{"message": {}}], "usage": {"prompt_tokens": 1e6, )" +
                                 fields + "}}"})
        .usage.cost_usd();
  };
  const std::string upstream = R"("cost_details": {"upstream_inference_cost": 2}, )";
  EXPECT_EQ(cost("", upstream + R"("cost": 0)"), 2);
  EXPECT_EQ(cost("", upstream + R"("cost": 0.5, "is_byok": true)"), 2.5);
  EXPECT_EQ(cost("", upstream + R"("cost": 2, "is_byok": false)"), 2);
  EXPECT_EQ(cost("input_price: 7", upstream + R"("cost": 2)"), 7);
}

TEST(Chat, KeepsAWaitThatTheBodyNames) {
  const auto wait = [](const std::string& error) {
    return FromProto(Read({429, {}, R"({"error": )" + error + "}"}).fault.value().retry_after());
  };
  EXPECT_EQ(wait(R"({"details": [{"retryDelay": "4.5s"}]})"), absl::Milliseconds(4500));
  EXPECT_EQ(wait(R"({"message": "Please try again in 1m30s. Visit"})"), absl::Seconds(90));
  EXPECT_EQ(wait(R"({"message": "Please try again in 20ms."})"), absl::Milliseconds(20));
  EXPECT_EQ(wait(R"({"message": "Please retry after 7 seconds."})"), absl::Seconds(7));
}

TEST(Chat, TellsADaysQuotaFromAMinutes) {
  const auto fault = [](const std::string& quota) {
    return Read({429,
                 {},
                 R"([{"error": {"details": [{"violations": [{"quotaId": ")" + quota +
                     R"("}]}, {"retryDelay": "9s"}]}}])"})
        .fault.value();
  };
  EXPECT_EQ(fault("GenerateRequestsPerMinutePerProject").kind(), v1::FAULT_KIND_THROTTLED);
  EXPECT_EQ(fault("GenerateRequestsPerDayPerProject").kind(), v1::FAULT_KIND_FATAL);
  EXPECT_THAT(fault("GenerateRequestsPerDayPerProject").message(), HasSubstr("a day's quota"));
}

TEST(Chat, JoinsTheUrlHoweverTheBaseEnds) {
  for (const char* base : {"http://h/v1", "http://h/v1/", "http://h/v1/chat/completions"})
    EXPECT_EQ(UrlOf(base, "/chat/completions"), "http://h/v1/chat/completions");
  EXPECT_EQ(UrlOf("http://h/d/chat/completions?v=1", "/embeddings"), "http://h/d/embeddings?v=1");
}

TEST(Chat, BillsCachedAndHiddenTokensOnce) {
  const v1::Usage usage =
      Read({200,
            {},
            R"({"choices": [{"message": {"content": null}}], "usage": {"prompt_tokens": 1000,
      "completion_tokens": 50, "total_tokens": 1200, "prompt_tokens_details": {"cached_tokens": 400}}})"})
          .usage;
  EXPECT_EQ(usage.output_tokens(), 200);
  EXPECT_DOUBLE_EQ(usage.cost_usd(), (600 * 10 + 400 * 1 + 200 * 100) / 1e6);
}

TEST(Chat, EstimatesWhenThereIsNoUsage) {
  const ChatAnswer answer = Read(
      {200,
       {},
       R"({"choices": [{"message": {"content": [{"type": "thinking", "text": "x"}, {"type": "text", "text": "ok"}]}}]})"});
  EXPECT_EQ(answer.text, "ok");
  EXPECT_TRUE(answer.usage.estimated());
  EXPECT_EQ(answer.usage.input_tokens(), 1000);
}

TEST(Chat, SortsErrorsByWhatWouldHelp) {
  const std::vector<std::pair<HttpResponse, v1::FaultKind>> cases = {
      {{401, {}, "no"}, v1::FAULT_KIND_FATAL},
      {{429, {}, R"({"error": {"code": "project_spend_limit_exceeded"}})"}, v1::FAULT_KIND_FATAL},
      {{200, {}, R"({"error": {"code": 402, "message": "No credit"}})"}, v1::FAULT_KIND_FATAL},
      {{500, {{"x-should-retry", "false"}}, ""}, v1::FAULT_KIND_FATAL},
      {{429, {}, R"({"error": {"code": "rate_limit_exceeded"}})"}, v1::FAULT_KIND_THROTTLED},
      {{429, {}, R"({"error": {"code": "rate_limit_exceeded", "message": "Request too large"}})"},
       v1::FAULT_KIND_REJECTED},
      {{500, {}, R"({"error": {"type": "exceed_context_size_error"}})"}, v1::FAULT_KIND_REJECTED},
      {{400, {}, R"({"error": {"message": "Output blocked by content filtering policy"}})"},
       v1::FAULT_KIND_REJECTED},
      {{200, {}, R"({"error": {"type": "rate_limit_error"}})"}, v1::FAULT_KIND_THROTTLED},
      {{529, {}, ""}, v1::FAULT_KIND_TRANSIENT},
      {{200, {}, "<html>"}, v1::FAULT_KIND_TRANSIENT},
      {{200, {}, R"({"choices": [{"message": {}, "finish_reason": "error"}]})"},
       v1::FAULT_KIND_TRANSIENT},
  };
  for (const auto& [response, kind] : cases)
    EXPECT_EQ(Read(response).fault.value().kind(), kind) << response.status << response.body;
}

TEST(Chat, NamesARefusedFieldEvenInsideAList) {
  EXPECT_THAT(Read({400, {}, R"([{"error": {"message": "No.", "param": "top_p"}}])"})
                  .fault.value()
                  .message(),
              HasSubstr("`top_p`"));
}

TEST(Chat, ReadsEachFormOfRetryAfter) {
  const auto wait = [](const std::map<std::string, std::string>& headers) {
    return FromProto(Read({429, headers, ""}).fault.value().retry_after());
  };
  EXPECT_EQ(wait({{"retry-after", "1.5"}}), absl::Milliseconds(1500));
  EXPECT_EQ(wait({{"retry-after", "9"}, {"retry-after-ms", "250"}}), absl::Milliseconds(250));
  EXPECT_GT(wait({{"retry-after", absl::FormatTime(absl::RFC1123_full, absl::Now() + absl::Hours(2),
                                                   absl::UTCTimeZone())}}),
            absl::Hours(1));
}

}  // namespace
}  // namespace coppice

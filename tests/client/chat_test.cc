#include "client/worker/models/chat.h"

#include "absl/time/clock.h"
#include "base/times.h"
#include "client/worker/models/provider.h"
#include "tests/support.h"

namespace coppice {
namespace {

ChatAnswer Read(const HttpResponse& response) {
  return ReadChatResponse(
      Proto<v1::Model>("input_price: 10 cached_input_price: 1 output_price: 100"), response, 3000);
}

TEST(Chat, SendsOnlyWhatTheProblemSet) {
  EXPECT_EQ(ChatRequestBody(Proto<v1::Model>("name: 'm' input_price: 1"), {{"user", "hi"}}),
            R"({"model":"m","messages":[{"role":"user","content":"hi"}]})");
  EXPECT_THAT(ChatRequestBody(Proto<v1::Model>("temperature: 0 max_completion_tokens: 5"), {}),
              HasSubstr(R"("max_completion_tokens":5,"temperature":0.0)"));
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

#include "base/text.h"

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/units.h"
#include "coppice/v1/candidate.pb.h"
#include "tests/support.h"

namespace coppice {
namespace {

TEST(Text, CutsBetweenCharacters) {
  EXPECT_EQ(Head("a€b", 3), "a");
  EXPECT_EQ(Tail("a€b", 3), "b");
  std::string euros;
  for (int i = 0; i < 100; ++i) euros += "€";
  EXPECT_TRUE(IsUtf8(HeadAndTail(euros, 50)));
  EXPECT_LE(HeadAndTail(euros, 50).size(), 50U);
}

TEST(Text, MendsBadUtf8) {
  EXPECT_EQ(ToUtf8("a\xff!\xe2\x82"), "a\uFFFD!\uFFFD");
  EXPECT_TRUE(IsUtf8(ToUtf8("\xed\xa0\x80\xc0\xaf")));
}

TEST(Text, DisarmsTerminalCommands) {
  EXPECT_EQ(Printable("\x1b[2Jok\r\n\u009b\tü"), "\\x1b[2Jok\n\\x9b\tü");
}

TEST(Text, FindsTheNearestWord) {
  EXPECT_EQ(Nearest("timout", {"memory", "timeout"}), "timeout");
  EXPECT_EQ(Nearest("cost", {"time", "cost_usd"}), "cost_usd");
}

TEST(Units, ReadsTimesAndSizesAsTyped) {
  EXPECT_EQ(ParseDuration("1h 30 Min"), absl::Minutes(90));
  EXPECT_EQ(ParseDuration("0.5"), absl::Milliseconds(500));
  EXPECT_EQ(ParseSize("1.5 GiB"), 3 << 29);
  EXPECT_EQ(ParseSize("2MB"), 2'000'000);
  for (const char* wrong : {"", "soon", "5 parsecs", "-3", "1,5h", "nan"})
    EXPECT_EQ(ParseDuration(wrong), std::nullopt) << wrong;
}

TEST(Json, ReadsWhatPythonWrites) {
  const auto json = Must(ParseJson(
      R"({"a": NaN, "b": -Infinity, "c": 1e999, "d": "NaN \" \ud800 \ud83d\ude42", "e": -2.5})"));
  EXPECT_TRUE(json["a"].is_null() && json["b"].is_null() && json["c"].is_null());
  EXPECT_EQ(json["d"], "NaN \" \uFFFD 🙂");
  EXPECT_EQ(json["e"], -2.5);
  EXPECT_FALSE(ParseJson(R"({"a": "\)").ok());
  EXPECT_THAT(MessageOf(ParseJson(std::string(100'000, '[')).status()), HasSubstr("nests"));
}

TEST(Json, ShowsAScoreOnlyWhenThereIsOne) {
  EXPECT_EQ(ToJson(Proto<v1::Candidate>("status: CANDIDATE_STATUS_PASSED score: 0"))["score"], 0);
  const Json failed = ToJson(Proto<v1::Candidate>("id: 7 status: CANDIDATE_STATUS_FAILED"));
  EXPECT_FALSE(failed.contains("score"));
  EXPECT_EQ(failed["status"], "failed");
  EXPECT_EQ(failed["id"], 7);
}

}  // namespace
}  // namespace coppice

#include "client/worker/verifiers/result_file.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/problem/cascade.h"
#include "base/text.h"

namespace coppice {
namespace {

using nlohmann::json;

std::string FeedbackOf(const json& value) {
  if (value.is_string()) return value;
  if (!value.is_array()) return value.is_null() ? "" : value.dump();
  std::string lines;
  for (const json& item : value)
    absl::StrAppend(&lines, lines.empty() ? "" : "\n", FeedbackOf(item));
  return lines;
}

// Shell and awk scripts write 0 or "false", and mean it.
bool SaysNo(const json& value) {
  return value == false || value == 0 ||
         (value.is_string() && absl::EqualsIgnoreCase(value.get<std::string>(), "false"));
}

bool SaysYes(const json& value) {
  return value == true || value == 1 ||
         (value.is_string() && absl::EqualsIgnoreCase(value.get<std::string>(), "true"));
}

// An object, or a list whose cases are then named 0, 1 and so on. True and false count as 1 and 0.
void ReadCases(const json& cases, v1::Verdict& verdict) {
  for (const auto& [name, value] : cases.items()) {
    if (value.is_number()) (*verdict.mutable_cases())[name] = value.get<double>();
    if (value.is_boolean()) (*verdict.mutable_cases())[name] = value.get<bool>() ? 1 : 0;
  }
}

std::vector<std::string> TextsOf(const json& value) {
  std::vector<std::string> texts;
  for (const json& item : value) {
    if (item.is_string()) texts.push_back(item);
  }
  return texts;
}

v1::Failure ReadFailure(const json& result, const std::string& feedback) {
  const auto text = [&](const char* key) {
    return HeadAndTail(FeedbackOf(result.value(key, json())), kMaxMessageBytes);
  };
  const std::string words =
      feedback.empty() ? text("details") : HeadAndTail(feedback, kMaxMessageBytes);
  v1::Failure failure =
      MakeFailure(v1::FAILURE_KIND_INVALID, words.empty() ? kNoReasonGiven : words);
  v1::Signal& signal = *failure.mutable_signal();
  // Here a list is one value, and no list of lines.
  const auto value = [&](const char* key) {
    return result.contains(key) && !result[key].is_string()
               ? HeadAndTail(result[key].dump(), kMaxMessageBytes)
               : text(key);
  };
  signal.set_expected(value("expected"));
  signal.set_actual(value("actual"));
  if (!feedback.empty()) signal.set_details(text("details"));
  signal.set_suggestion(text("suggestion"));
  const json tests = result.value("failing_tests", json());
  if (tests.is_number())
    signal.set_failing_count(static_cast<int>(std::clamp(tests.get<double>(), 0.0, 1e9)));
  for (const std::string& name : TextsOf(tests)) signal.add_failing_tests(name);
  return failure;
}

void ReadEntry(const std::string& name, const json& value, v1::Verdict& verdict) {
  if (name == "feedback") {
    verdict.set_feedback(HeadAndTail(FeedbackOf(value), kMaxFeedbackBytes));
  } else if (name == "ruled_out" && !value.is_number()) {
    for (const std::string& hypothesis : TextsOf(value)) verdict.add_ruled_out(hypothesis);
  } else if (name == "partial") {
    verdict.set_partial(SaysYes(value));
  } else if (name == "equivalence_key") {
    const std::string key = value.is_string() ? value.get<std::string>()
                            : value.is_null() ? ""
                                              : value.dump();
    verdict.set_equivalence_key(key.size() > kMaxNameBytes ? HashOf(key) : key);
  } else if (name == "approach" && value == false) {
    verdict.set_approach("");
  } else if (name == "approach" && value.is_string()) {
    const std::string label = OneLine(value.get<std::string>(), kMaxApproachBytes);
    if (!label.empty()) verdict.set_approach(label);
  } else if (name == "cases" && value.is_structured()) {
    ReadCases(value, verdict);
  } else if (name != "valid" && (value.is_number() || value.is_null())) {
    (*verdict.mutable_metrics())[name] =
        value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.get<double>();
  }
}

absl::StatusOr<v1::Verdict> Read(const fs::path& path) {
  ASSIGN_OR_RETURN(const Fd file, OpenPlainFile(path));
  ASSIGN_OR_RETURN(const std::string text, ReadAll(file, kMaxResultFileBytes));
  if (absl::StripAsciiWhitespace(text).empty()) return absl::InvalidArgumentError("is empty");
  const auto result = ParseJson(text);
  if (!result.ok())
    return absl::InvalidArgumentError(absl::StrCat("is not JSON: ", result.status().message()));
  if (!result->is_object())
    return absl::InvalidArgumentError(R"(must hold one JSON object, as {"score": 1})");

  v1::Verdict verdict;
  for (const auto& [name, value] : result->items()) ReadEntry(name, value, verdict);
  if (const auto excess = Oversize(verdict)) return absl::OutOfRangeError(*excess);
  if (SaysNo(result->value("valid", json()))) {
    *verdict.mutable_failure() = ReadFailure(*result, verdict.feedback());
  } else if (const json suggestion = result->value("suggestion", json());
             suggestion.is_string() && !suggestion.get<std::string>().empty()) {
    absl::StrAppend(verdict.mutable_feedback(), verdict.feedback().empty() ? "" : "\n",
                    "Suggestion: ", HeadAndTail(suggestion.get<std::string>(), kMaxMessageBytes));
  }
  return verdict;
}

}  // namespace

v1::Verdict ReadResultFile(const fs::path& path) {
  auto verdict = Read(path);
  if (verdict.ok()) return *std::move(verdict);
  v1::Verdict bad;
  *bad.mutable_failure() =
      MakeFailure(v1::FAILURE_KIND_BAD_RESULT, "the result file, $COPPICE_RESULT, ",
                  verdict.status().message());
  return bad;
}

}  // namespace coppice

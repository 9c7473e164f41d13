#include "client/worker/verifiers/result_file.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"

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
  int64_t metric_bytes = 0;
  for (const auto& [name, value] : result->items()) {
    if (name == "feedback") {
      verdict.set_feedback(HeadAndTail(FeedbackOf(value), kMaxFeedbackBytes));
    } else if (name != "valid" && (value.is_number() || value.is_null())) {
      (*verdict.mutable_metrics())[name] =
          value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.get<double>();
      metric_bytes += std::ssize(name) + 8;
    }
  }
  if (metric_bytes > kMaxMetricsBytes)
    return absl::OutOfRangeError("has more metrics than fit in " + FormatSize(kMaxMetricsBytes));
  if (SaysNo(result->value("valid", json()))) {
    *verdict.mutable_failure() =
        MakeFailure(v1::FAILURE_KIND_INVALID,
                    verdict.feedback().empty() ? R"(the verifier said "valid": false)"
                                               : HeadAndTail(verdict.feedback(), kMaxMessageBytes));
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

#include "base/units.h"

#include <re2/re2.h>

#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/limits.h"

namespace coppice {
namespace {

using Units = absl::flat_hash_map<std::string, double>;

// Adds up terms such as `1h 30m`.
std::optional<double> ParseQuantity(absl::string_view text, const Units& units) {
  if (const auto bare = ParseNumber(text)) return *bare >= 0 ? bare : std::nullopt;
  static const LazyRE2 kTerm = {R"((\d[\d_]*\.?\d*|\.\d+)[\s\x{A0}]*([a-z]+)\s*)"};
  const std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  re2::StringPiece rest = lower;
  std::string number;
  std::string unit;
  std::optional<double> total;
  while (RE2::Consume(&rest, *kTerm, &number, &unit)) {
    const auto found = units.find(unit);
    const auto value = ParseNumber(number);
    if (found == units.end() || !value) return std::nullopt;
    total = total.value_or(0) + *value * found->second;
  }
  return rest.empty() ? total : std::nullopt;
}

}  // namespace

std::optional<double> ParseNumber(absl::string_view text) {
  double value = 0;
  if (!absl::SimpleAtod(absl::StrReplaceAll(text, {{"_", ""}}), &value)) return std::nullopt;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<absl::Duration> ParseDuration(absl::string_view text) {
  static const Units kSeconds = {
      {"ms", 1e-3},     {"s", 1},         {"sec", 1},     {"secs", 1},     {"second", 1},
      {"seconds", 1},   {"m", 60},        {"min", 60},    {"mins", 60},    {"minute", 60},
      {"minutes", 60},  {"h", 3600},      {"hr", 3600},   {"hrs", 3600},   {"hour", 3600},
      {"hours", 3600},  {"d", 86400},     {"day", 86400}, {"days", 86400}, {"w", 604800},
      {"week", 604800}, {"weeks", 604800}};
  const auto seconds = ParseQuantity(text, kSeconds);
  if (!seconds || *seconds > 1e10) return std::nullopt;
  return absl::Seconds(*seconds);
}

std::optional<int64_t> ParseSize(absl::string_view text) {
  static const Units kBytes = {
      {"b", 1},      {"byte", 1},        {"bytes", 1},        {"kb", 1e3},         {"mb", 1e6},
      {"gb", 1e9},   {"tb", 1e12},       {"k", kKiB},         {"ki", kKiB},        {"kib", kKiB},
      {"m", kMiB},   {"mi", kMiB},       {"mib", kMiB},       {"g", kGiB},         {"gi", kGiB},
      {"gib", kGiB}, {"t", kGiB * kKiB}, {"ti", kGiB * kKiB}, {"tib", kGiB * kKiB}};
  const auto bytes = ParseQuantity(text, kBytes);
  if (!bytes || *bytes > 1e18) return std::nullopt;
  return std::llround(*bytes);
}

std::string FormatSpan(absl::Duration duration) {
  const absl::Duration step = duration < absl::Seconds(1)    ? absl::Milliseconds(1)
                              : duration < absl::Seconds(10) ? absl::Milliseconds(100)
                                                             : absl::Seconds(1);
  return duration < step ? "0s" : absl::FormatDuration(absl::Trunc(duration, step));
}

std::string FormatSize(int64_t bytes) {
  for (const auto& [unit, name] : {std::pair{kGiB, "GiB"}, {kMiB, "MiB"}, {kKiB, "KiB"}}) {
    if (bytes >= unit) {
      return absl::StrFormat("%.4g %s", static_cast<double>(bytes) / static_cast<double>(unit),
                             name);
    }
  }
  return absl::StrCat(bytes, " bytes");
}

std::string FormatScore(double score) { return absl::StrFormat("%.9g", score); }

std::string FormatMoney(double usd) {
  return absl::StrFormat("$%.*f", usd > 0 && usd < 0.1 ? 4 : 2, usd);
}

}  // namespace coppice

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// Numbers as people write and read them.
namespace coppice {

// `5`, `-0.5`, `1e6`, `1_000`. Finite only.
std::optional<double> ParseNumber(absl::string_view text);
// `30s`, `5 min`, `1h 30m`, `2 days`. A bare number is seconds.
std::optional<absl::Duration> ParseDuration(absl::string_view text);
// `2GiB`, `512 MB`, `4g`. `kB`, `MB` and `GB` go by 1,000, the others by 1,024. A bare number is
// bytes.
std::optional<int64_t> ParseSize(absl::string_view text);

std::string FormatSpan(absl::Duration duration);
std::string FormatSize(int64_t bytes);
std::string FormatScore(double score);
std::string FormatMoney(double usd);

}  // namespace coppice

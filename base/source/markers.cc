#include "base/source/markers.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "base/errors.h"
#include "base/text.h"

namespace coppice {

Marker MarkerOf(absl::string_view line) {
  if (!absl::StrContains(line, "EVOLVE-BLOCK-")) return Marker::kNone;
  // Comment signs, or a comment word of BASIC, Fortran or m4, and then the marker.
  static const LazyRE2 kMarker = {
      R"(^[^\pL\pN`]*(?:(?i:rem|c|dnl)\s+)?EVOLVE-BLOCK-(START|END)\b([^\n]*))"};
  std::string which;
  std::string rest;
  if (!RE2::PartialMatch({line.data(), line.size()}, *kMarker, &which, &rest)) return Marker::kNone;
  if (absl::StrContains(rest, "EVOLVE-BLOCK-")) return Marker::kNone;
  return which == "START" ? Marker::kStart : Marker::kEnd;
}

bool HasMarkers(absl::string_view text) {
  return std::ranges::any_of(
      Lines(text), [](absl::string_view line) { return MarkerOf(line) != Marker::kNone; });
}

absl::StatusOr<MarkedText> SplitAtMarkers(absl::string_view text) {
  MarkedText parts;
  const char* start = text.data();
  int number = 0;
  int opened_at = 0;
  int depth = 0;
  for (const absl::string_view line : Lines(text)) {
    ++number;
    const Marker marker = MarkerOf(line);
    if (marker == Marker::kNone) continue;
    const bool opens = marker == Marker::kStart;
    depth += opens ? 1 : -1;
    if (depth < 0)
      return absl::InvalidArgumentError(
          absl::StrCat("line ", number, ": EVOLVE-BLOCK-END with no open block"));
    if (depth > (opens ? 1 : 0)) continue;
    const char* cut = opens ? line.data() + line.size() : line.data();
    (opens ? parts.fixed : parts.blocks).emplace_back(start, cut - start);
    start = cut;
    opened_at = opens ? number : 0;
  }
  if (opened_at != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("line ", opened_at, ": EVOLVE-BLOCK-START has no EVOLVE-BLOCK-END"));
  }
  if (parts.blocks.empty()) return MarkedText{{"", ""}, {text}};
  parts.fixed.push_back(text.substr(start - text.data()));
  return parts;
}

absl::Status CheckMarkers(absl::string_view parent, absl::string_view child) {
  const auto before = SplitAtMarkers(parent);
  if (!before.ok() || before->fixed[0].empty()) return absl::OkStatus();
  const auto after = SplitAtMarkers(child);
  if (!after.ok() || after->fixed[0].empty() || after->fixed.size() != before->fixed.size()) {
    return absl::InvalidArgumentError(
        "the EVOLVE-BLOCK-START and EVOLVE-BLOCK-END lines must all stay as they are");
  }
  for (size_t i = 0; i < before->fixed.size(); ++i) {
    if (before->fixed[i] == after->fixed[i]) continue;
    const auto old_lines = Lines(before->fixed[i]);
    const auto new_lines = Lines(after->fixed[i]);
    const auto [old_line, new_line] = std::ranges::mismatch(old_lines, new_lines);
    return absl::InvalidArgumentError(
        absl::StrCat("only lines between EVOLVE-BLOCK-START and EVOLVE-BLOCK-END may change; the "
                     "first other change is at `",
                     OneLine(new_line != new_lines.end() ? *new_line : *old_line, 200), "`"));
  }
  return absl::OkStatus();
}

}  // namespace coppice

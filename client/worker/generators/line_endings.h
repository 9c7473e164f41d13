#pragma once

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace coppice {

inline absl::string_view WithoutEnding(absl::string_view line) {
  return absl::StripSuffix(absl::StripSuffix(line, "\n"), "\r");
}

inline std::vector<absl::string_view> BareLines(absl::string_view text) {
  std::vector<absl::string_view> lines = Lines(text);
  for (absl::string_view& line : lines) line = WithoutEnding(line);
  return lines;
}

// That of the first line.
inline absl::string_view EndingOf(absl::string_view text) {
  return absl::EndsWith(text.substr(0, text.find('\n') + 1), "\r\n") ? "\r\n" : "\n";
}

inline absl::string_view IndentOf(absl::string_view line) {
  return line.substr(0, line.find_first_not_of(" \t"));
}

inline bool IsBlank(absl::string_view line) {
  return line.find_first_not_of(" \t\r\n") == absl::string_view::npos;
}

}  // namespace coppice

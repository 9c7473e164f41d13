#pragma once

#include <re2/re2.h>

#include <vector>

#include "absl/strings/string_view.h"

namespace coppice {

// Of a pattern that cannot match nothing. Asking for no group lets RE2 keep to its fastest engine.
inline std::vector<absl::string_view> Matches(absl::string_view text, const RE2& pattern) {
  std::vector<absl::string_view> matches;
  re2::StringPiece match;
  for (size_t at = 0;
       pattern.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, &match, 1);
       at = match.data() + match.size() - text.data())
    matches.emplace_back(match.data(), match.size());
  return matches;
}

}  // namespace coppice

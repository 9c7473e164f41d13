#include "base/problem/approach.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/limits.h"
#include "base/text.h"

namespace coppice {

std::string TidyApproach(absl::string_view label) {
  const std::string line = OneLine(label, kMaxApproachBytes);
  return ApproachKey(line).empty() ? "" : line;
}

std::string ApproachKey(absl::string_view label) {
  static const LazyRE2 kGaps = {R"([^\pL\pM\pN+#]+)"};
  std::string key = absl::AsciiStrToLower(label);
  RE2::GlobalReplace(&key, *kGaps, " ");
  absl::StripAsciiWhitespace(&key);
  return key;
}

bool IsBanned(const v1::ApproachSettings& settings, absl::string_view label) {
  const std::string key = settings.banned().empty() ? "" : ApproachKey(label);
  return !key.empty() &&
         std::any_of(settings.banned().begin(), settings.banned().end(),
                     [&](const std::string& banned) { return ApproachKey(banned) == key; });
}

}  // namespace coppice

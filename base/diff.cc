#include "base/diff.h"

#include <dtl/dtl.hpp>
#include <sstream>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace coppice {

std::string UnifiedDiff(absl::string_view before, absl::string_view after) {
  const auto lines = [](absl::string_view text) -> std::vector<std::string> {
    return absl::StrSplit(absl::StripSuffix(text, "\n"), '\n');
  };
  dtl::Diff<std::string> diff(lines(before), lines(after));
  diff.onHuge();
  diff.compose();
  diff.composeUnifiedHunks();
  std::ostringstream text;
  diff.printUnifiedFormat(text);
  return text.str();
}

}  // namespace coppice

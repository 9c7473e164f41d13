#include "base/diff.h"

#include <dtl/dtl.hpp>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace coppice {
namespace {

template <typename Steps>
void Print(const Steps& steps, std::string& text) {
  for (const auto& [line, step] : steps) {
    const char* sign = step.type == dtl::SES_ADD ? "+" : step.type == dtl::SES_DELETE ? "-" : " ";
    absl::StrAppend(&text, sign, line,
                    line.back() == '\n' ? "" : "\n\\ No newline at end of file\n");
  }
}

}  // namespace

// The library's own printing knows neither an empty text nor a last line with no end.
std::string UnifiedDiff(absl::string_view before, absl::string_view after) {
  const auto lines = [](absl::string_view text) {
    const std::vector<absl::string_view> views = Lines(text);
    return std::vector<std::string>(views.begin(), views.end());
  };
  dtl::Diff<std::string> diff(lines(before), lines(after));
  diff.onHuge();
  diff.compose();
  diff.composeUnifiedHunks();
  std::string text;
  for (const auto& hunk : diff.getUniHunks()) {
    absl::StrAppend(&text, "@@ -", hunk.b == 0 ? 0 : hunk.a, ",", hunk.b, " +",
                    hunk.d == 0 ? 0 : hunk.c, ",", hunk.d, " @@\n");
    Print(hunk.common[0], text);
    Print(hunk.change, text);
  }
  return text;
}

}  // namespace coppice

#include "client/worker/generators/fences.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "client/worker/generators/line_endings.h"

namespace coppice {

std::optional<FenceLine> FenceLine::Read(absl::string_view line) {
  static const LazyRE2 kFence = {R"(\s*(`{3,}|~{3,})\s*\{?\.?([^\s`:{}]*)[^`]*)"};
  FenceLine fence = {.indent = IndentOf(line).size()};
  if (!RE2::FullMatch({line.data(), line.size()}, *kFence, &fence.signs, &fence.tag))
    return std::nullopt;
  absl::AsciiStrToLower(&fence.tag);
  return fence;
}

bool FenceLine::IsClosedBy(absl::string_view line) const {
  const absl::string_view bare = absl::StripAsciiWhitespace(line);
  return IndentOf(line).size() < indent + 4 && bare.size() >= signs.size() &&
         bare.find_first_not_of(signs[0]) == absl::string_view::npos;
}

std::vector<FencedBlock> FindFencedBlocks(const std::vector<absl::string_view>& lines) {
  std::vector<FencedBlock> blocks;
  std::optional<FenceLine> open;
  for (const absl::string_view line : lines) {
    if (!open) {
      open = FenceLine::Read(line);
      if (open) blocks.push_back({open->tag});
    } else if (open->IsClosedBy(line)) {
      blocks.back().closed = true;
      open.reset();
    } else {
      blocks.back().lines.push_back(line.substr(std::min(open->indent, IndentOf(line).size())));
    }
  }
  return blocks;
}

std::string FenceFor(absl::string_view content) {
  size_t longest = 2;
  for (absl::string_view line : Lines(content)) {
    line.remove_prefix(IndentOf(line).size());
    longest = std::max(longest, std::min(line.find_first_not_of('`'), line.size()));
  }
  return std::string(longest + 1, '`');  // NOLINT(modernize-return-braced-init-list)
}

}  // namespace coppice

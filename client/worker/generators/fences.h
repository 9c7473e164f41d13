#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// Markdown's fenced code blocks.
namespace coppice {

// A line that opens or closes a block.
struct FenceLine {
  size_t indent = 0;
  std::string signs;
  // In lower case.
  std::string tag;

  static std::optional<FenceLine> Read(absl::string_view line);
  bool IsClosedBy(absl::string_view line) const;
};

struct FencedBlock {
  std::string tag;
  // Without their endings, and without the fence's own indentation.
  std::vector<absl::string_view> lines;
  bool closed = false;
};

std::vector<FencedBlock> FindFencedBlocks(const std::vector<absl::string_view>& lines);

// Backticks that no line of `content` can close.
std::string FenceFor(absl::string_view content);

}  // namespace coppice

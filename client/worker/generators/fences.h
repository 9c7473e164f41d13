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
  FenceLine fence;
  // Without their endings, and without the fence's own indentation.
  std::vector<absl::string_view> lines;
  bool closed = false;
  // Where its opening line is, and the line after its closing one.
  size_t begin = 0;
  size_t end = 0;
};

// Reads the fenced blocks of a reply. Models wrap a file that holds fences of its own in a fence no
// longer than those, so the first line that could close a block need not be its end.
class FenceReader {
 public:
  explicit FenceReader(const std::vector<absl::string_view>& lines) : lines_(lines) {}

  // The block that the line `begin` opens, for a file with that suffix. It goes on past a fence
  // that closes an inner, tagged one, or that stands within a string, a comment or a marked block.
  FencedBlock BlockAt(size_t begin, absl::string_view suffix);
  std::vector<FencedBlock> All(absl::string_view suffix);
  // The lines from `begin` up to the closing line `close`, whatever stands between them.
  FencedBlock Span(size_t begin, size_t close) const;

 private:
  size_t NextClose(const FenceLine& fence, size_t after) const;
  size_t CloseOfNest(const FenceLine& fence, size_t begin) const;

  const std::vector<absl::string_view>& lines_;
  // Each further reading goes through a block again, so a reply gets only so many.
  int readings_left_ = 64;
};

// Whether a tagged fence within it has no end, so that its own last line may be that end.
bool LeavesInnerFenceOpen(const FencedBlock& block);
// Whether the block's last line may have opened an inner block, which the fence at `next` ends.
// Talk between two blocks starts with a blank line, or ends in a colon.
bool MayRunOn(const std::vector<absl::string_view>& lines, const FencedBlock& block, size_t next);
// Whether a file with that suffix is prose, in which nothing tells an inner fence from the last.
bool IsProse(absl::string_view suffix);

inline constexpr char kUnclearFences[] =
    "its fences leave open where the text ends: put four backticks around the whole text";

// Backticks that no line of `content` can close.
std::string FenceFor(absl::string_view content);

}  // namespace coppice

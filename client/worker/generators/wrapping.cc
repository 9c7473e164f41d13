#include "client/worker/generators/wrapping.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "base/source/language.h"
#include "client/worker/generators/line_endings.h"
#include "re2/re2.h"

namespace coppice {
namespace {

using absl::string_view;
using LineViews = std::vector<string_view>;

enum class BlockRole { kWrapping, kPart, kUnclear };

// The lines around the blocks, less the blank ones and the labels.
LineViews LinesAround(const LineViews& lines, const std::vector<FencedBlock>& blocks,
                      absl::FunctionRef<bool(string_view)> is_label) {
  LineViews around;
  auto block = blocks.begin();
  for (size_t at = 0; at < lines.size(); ++at) {
    if (block != blocks.end() && block->begin == at) {
      at = (block++)->end - 1;
    } else if (!IsBlank(lines[at]) && !is_label(lines[at])) {
      around.push_back(lines[at]);
    }
  }
  return around;
}

// Whether the words before the block speak of a new text, as "Here is the revised prompt:".
bool IsAnnounced(const LineViews& lines, const FencedBlock& block) {
  static const LazyRE2 kAnnouncement = {
      R"((?i)^\W*(here( it is)?|now)\W*$|\b(here.{1,3}s|below is) (the|my) |\bI (made|have|rewrote|changed)\b|)"
      R"(\b(improved|revised|updated|rewritten|final|new) (version|text|prompt|draft|document)\b)"};
  size_t at = block.begin;
  while (at > 0 && IsBlank(lines[at - 1])) --at;
  return at > 0 && RE2::PartialMatch({lines[at - 1].data(), lines[at - 1].size()}, *kAnnouncement);
}

// What some lines of a reply have of their own.
struct Weight {
  int64_t parents_lines = 0;
  size_t bytes = 0;
  bool has_heading = false;
};

Weight WeightOf(const LineViews& lines, const absl::flat_hash_set<string_view>& known) {
  Weight weight;
  for (const string_view line : lines) {
    if (!IsBlank(line) && known.contains(line)) ++weight.parents_lines;
    weight.bytes += line.size();
    weight.has_heading = weight.has_heading || absl::StartsWith(line, "# ");
  }
  return weight;
}

// For a block with words around it. The surer signs come first.
BlockRole RoleOf(const FencedBlock& block, const Weight& within, const Weight& around,
                 bool announced, bool tagged_as_text) {
  if (within.parents_lines != around.parents_lines)
    return within.parents_lines > around.parents_lines ? BlockRole::kWrapping : BlockRole::kPart;
  if (announced && !around.has_heading) return BlockRole::kWrapping;
  if (!tagged_as_text && IsLanguageTag(block.fence.tag)) return BlockRole::kPart;
  // That is the fence which the prompt asks for, and nothing within it needs so long a one.
  if (block.fence.signs.size() > 3 && std::ranges::none_of(block.lines, [](string_view line) {
        return FenceLine::Read(line).has_value();
      }))
    return BlockRole::kWrapping;
  if (around.has_heading && within.bytes < around.bytes) return BlockRole::kPart;
  return !around.has_heading && within.bytes >= around.bytes &&
                 (tagged_as_text || block.fence.signs.size() > 3)
             ? BlockRole::kWrapping
             : BlockRole::kUnclear;
}

}  // namespace

std::optional<std::vector<FencedBlock>> WrappingsOfText(
    const LineViews& lines, std::vector<FencedBlock> blocks, string_view parent, string_view suffix,
    absl::FunctionRef<bool(string_view)> is_label) {
  if (blocks.empty()) return blocks;
  const LineViews parent_lines = BareLines(parent);
  const auto run_on = std::ranges::adjacent_find(blocks, [&](const auto& one, const auto& next) {
    return one.lines != parent_lines && MayRunOn(lines, one, next.begin);
  });
  const bool runs_on = run_on != blocks.end();
  if (run_on == blocks.begin() && blocks.back().closed) {
    const FencedBlock whole = FenceReader(lines).Span(blocks[0].begin, blocks.back().end - 1);
    if (whole.fence.IsClosedBy(lines[whole.end - 1]) &&
        LinesAround(lines, {whole}, is_label).empty())
      return std::vector{whole};
  }

  const absl::flat_hash_set<string_view> known(parent_lines.begin(), parent_lines.end());
  absl::flat_hash_set<std::string> parents_tags;
  for (const FencedBlock& part : FenceReader(parent_lines).All(suffix))
    parents_tags.insert(part.fence.tag);
  const std::vector<string_view> own_tags = LanguageOf(suffix).tags;
  const Weight around = WeightOf(LinesAround(lines, blocks, is_label), known);
  std::vector<FencedBlock> wrappings;
  bool unclear = false;
  for (FencedBlock& block : blocks) {
    const std::string& tag = block.fence.tag;
    const bool as_text = IsOneOf(tag, {"text", "txt", "plaintext", "markdown", "md"}) ||
                         std::ranges::find(own_tags, tag) != own_tags.end();
    // A block like one within the parent is a part of the text.
    if (!as_text && !tag.empty() && parents_tags.contains(tag)) continue;
    const BlockRole role = around.bytes == 0 ? BlockRole::kWrapping
                                             : RoleOf(block, WeightOf(block.lines, known), around,
                                                      IsAnnounced(lines, block), as_text);
    if (runs_on && (role != BlockRole::kPart || as_text)) return std::nullopt;
    unclear = unclear || role == BlockRole::kUnclear;
    if (role != BlockRole::kWrapping) continue;
    if (LeavesInnerFenceOpen(block)) return std::nullopt;
    wrappings.push_back(std::move(block));
  }
  if (wrappings.empty() && unclear) return std::nullopt;
  return wrappings;
}

}  // namespace coppice

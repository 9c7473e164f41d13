#include "client/worker/generators/fences.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/source/lexer.h"
#include "base/source/markers.h"
#include "client/worker/generators/line_endings.h"

namespace coppice {
namespace {

// Whether it opens an inner block, whose end would close the outer one too.
bool OpensWithin(const FenceLine& outer, absl::string_view line) {
  const auto inner = FenceLine::Read(line);
  return inner && !inner->tag.empty() &&
         outer.IsClosedBy(std::string(inner->indent, ' ') + inner->signs);
}

// Of a shell, and of the languages that took them from it.
bool LeavesHereDocumentOpen(const std::vector<absl::string_view>& lines) {
  static const LazyRE2 kOpening = {R"((?:^|[^<])<<[-~]?\s?['"]?([A-Z_]{2,})\b)"};
  std::string end;
  for (const absl::string_view line : lines) {
    if (end.empty()) {
      RE2::PartialMatch({line.data(), line.size()}, *kOpening, &end);
    } else if (absl::StripAsciiWhitespace(line) == end) {
      end.clear();
    }
  }
  return !end.empty();
}

// Whether it leaves no marked block, string or comment open. With no lexer for its language, a last
// line that is indented more than its first is taken to be within a string, as in YAML.
bool IsComplete(const FencedBlock& block, absl::string_view last_line, absl::string_view suffix) {
  const std::string text = absl::StrJoin(block.lines, "\n") + "\n";
  if (!SplitAtMarkers(text).ok()) return false;
  const Syntax syntax = LanguageOf(suffix).syntax;
  if (syntax != Syntax::kUnknown) return Lex(syntax, text).has_value();
  if (IndentOf(last_line).size() > block.fence.indent) return false;
  const std::vector<absl::string_view> parts = absl::StrSplit(text, R"(""")");
  return IsProse(suffix) || (parts.size() % 2 == 1 && !LeavesHereDocumentOpen(block.lines));
}

}  // namespace

bool LeavesInnerFenceOpen(const FencedBlock& block) {
  int depth = 0;
  for (const absl::string_view line : block.lines) {
    if (OpensWithin(block.fence, line)) ++depth;
    if (depth > 0 && block.fence.IsClosedBy(line)) --depth;
  }
  return depth > 0;
}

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

FencedBlock FenceReader::BlockAt(size_t begin, absl::string_view suffix) {
  const FenceLine fence = *FenceLine::Read(lines_[begin]);
  const size_t first = NextClose(fence, begin);
  FencedBlock block = Span(begin, first);
  const Language language = LanguageOf(suffix);
  const bool lexed = language.syntax != Syntax::kUnknown;
  const bool in_language =
      fence.tag.empty() || std::ranges::find(language.tags, fence.tag) != language.tags.end();
  if (!block.closed || NextClose(fence, first) == lines_.size()) return block;
  if (!lexed && LeavesInnerFenceOpen(block) && readings_left_-- > 0) {
    if (const size_t close = CloseOfNest(fence, begin); close < lines_.size())
      block = Span(begin, close);
  }
  if (!in_language || IsComplete(block, lines_[block.end - 1], suffix)) return block;
  for (size_t close = NextClose(fence, block.end - 1);
       close < lines_.size() && readings_left_-- > 0; close = NextClose(fence, close)) {
    if (FencedBlock longer = Span(begin, close); IsComplete(longer, lines_[close], suffix))
      return longer;
  }
  return block;
}

std::vector<FencedBlock> FenceReader::All(absl::string_view suffix) {
  std::vector<FencedBlock> blocks;
  for (size_t at = 0; at < lines_.size();)
    at = FenceLine::Read(lines_[at]) ? blocks.emplace_back(BlockAt(at, suffix)).end : at + 1;
  return blocks;
}

FencedBlock FenceReader::Span(size_t begin, size_t close) const {
  FencedBlock block = {.fence = *FenceLine::Read(lines_[begin]),
                       .closed = close < lines_.size(),
                       .begin = begin,
                       .end = std::min(close + 1, lines_.size())};
  for (size_t at = begin + 1; at < close; ++at)
    block.lines.push_back(
        lines_[at].substr(std::min(block.fence.indent, IndentOf(lines_[at]).size())));
  return block;
}

size_t FenceReader::NextClose(const FenceLine& fence, size_t after) const {
  size_t at = after + 1;
  while (at < lines_.size() && !fence.IsClosedBy(lines_[at])) ++at;
  return at;
}

size_t FenceReader::CloseOfNest(const FenceLine& fence, size_t begin) const {
  int depth = 1;
  size_t at = begin + 1;
  for (; at < lines_.size(); ++at) {
    if (OpensWithin(fence, lines_[at])) ++depth;
    if (fence.IsClosedBy(lines_[at]) && --depth == 0) break;
  }
  return at;
}

bool MayRunOn(const std::vector<absl::string_view>& lines, const FencedBlock& block, size_t next) {
  return block.fence.IsClosedBy(lines[next]) && !IsBlank(lines[block.end]) &&
         !absl::EndsWith(absl::StripTrailingAsciiWhitespace(lines[next - 1]), ":");
}

bool IsProse(absl::string_view suffix) {
  return IsOneOf(suffix, {".md", ".markdown", ".mdx", ".txt", ".rst"});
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

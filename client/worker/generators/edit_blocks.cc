#include "client/worker/generators/edit_blocks.h"

#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/failure.h"
#include "base/source/markers.h"
#include "client/worker/generators/line_endings.h"

namespace coppice {
namespace {

using absl::string_view;
using Span = std::span<const string_view>;

// These bound the work that a reply which repeats itself can cause.
constexpr size_t kMaxBlocks = 1000;
constexpr size_t kMaxDividers = 20;
constexpr size_t kMaxMatches = 100;

bool Matches(string_view line, const LazyRE2& pattern) {
  return RE2::FullMatch({line.data(), line.size()}, *pattern);
}

bool Divides(string_view line) {
  static const LazyRE2 kDivider = {R"(={5,}\s*)"};
  return Matches(line, kDivider);
}

// Where SEARCH was found, and how the indentation there differs from its own.
struct Match {
  size_t line = 0;
  string_view added;
  string_view removed;
};

std::optional<Match> MatchExactly(Span text, Span search) {
  return std::ranges::equal(text, search, {}, WithoutEnding) ? std::optional(Match())
                                                             : std::nullopt;
}

std::optional<Match> MatchShifted(Span text, Span search) {
  std::optional<Match> shift;
  for (size_t i = 0; i < search.size(); ++i) {
    const string_view has = absl::StripTrailingAsciiWhitespace(text[i]);
    const string_view wanted = absl::StripTrailingAsciiWhitespace(search[i]);
    if (has.empty() && wanted.empty()) continue;
    if (!shift) {
      const size_t common = std::min(has.size(), wanted.size());
      shift = {0, has.substr(0, has.size() - common), wanted.substr(0, wanted.size() - common)};
      if (!IsBlank(shift->added) || !IsBlank(shift->removed)) return std::nullopt;
    }
    if (!absl::StartsWith(has, shift->added) || !absl::StartsWith(wanted, shift->removed) ||
        has.substr(shift->added.size()) != wanted.substr(shift->removed.size())) {
      return std::nullopt;
    }
  }
  return shift;
}

std::optional<Match> MatchUnshifted(Span text, Span search) {
  auto match = MatchShifted(text, search);
  return match && match->added.empty() && match->removed.empty() ? match : std::nullopt;
}

// The matches of the strictest kind that has any. Those that touch a marked block come before
// those in the fixed part, where no edit could be meant.
std::vector<Match> FindMatches(Span text, Span search) {
  std::vector<bool> open(text.size());
  bool inside = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const Marker marker = MarkerOf(text[i]);
    open[i] = inside || marker != Marker::kNone;
    if (marker != Marker::kNone) inside = marker == Marker::kStart;
  }
  std::vector<Match> fixed;
  for (const auto matcher : {MatchExactly, MatchUnshifted, MatchShifted}) {
    std::vector<Match> editable;
    std::vector<Match> others;
    for (size_t at = 0;
         at + search.size() <= text.size() && editable.size() + others.size() < kMaxMatches; ++at) {
      auto match = matcher(text.subspan(at, search.size()), search);
      if (!match) continue;
      match->line = at;
      const auto first = open.begin() + static_cast<ptrdiff_t>(at);
      (std::find(first, first + std::ssize(search), true) != first + std::ssize(search) ? editable
                                                                                        : others)
          .push_back(*match);
    }
    if (!editable.empty()) return editable;
    if (fixed.empty()) fixed = others;
  }
  return fixed;
}

std::string Replace(Span text, const EditBlock& block, const Match& match, string_view ending) {
  std::string result = absl::StrJoin(text.first(match.line), "");
  const Span found = text.subspan(match.line, block.search.size());
  const Span replace = block.replace;
  // Lines that the block only quotes, at either end, keep their bytes.
  const size_t head = std::ranges::mismatch(block.search, replace).in1 - block.search.begin();
  size_t tail = 0;
  while (head + tail < std::min(found.size(), replace.size()) &&
         block.search[found.size() - 1 - tail] == replace[replace.size() - 1 - tail])
    ++tail;
  for (size_t i = 0; i < replace.size(); ++i) {
    const size_t from_end = replace.size() - i;
    if (i < head || from_end <= tail) {
      const string_view kept = i < head ? found[i] : found[found.size() - from_end];
      absl::StrAppend(&result, kept, absl::EndsWith(kept, "\n") ? "" : ending);
    } else if (IsBlank(replace[i])) {
      absl::StrAppend(&result, replace[i], ending);
    } else {
      absl::StrAppend(
          &result, match.added,
          replace[i].substr(std::min(match.removed.size(), IndentOf(replace[i]).size())), ending);
    }
  }
  if (!absl::EndsWith(found.back(), "\n")) result.resize(WithoutEnding(result).size());
  return result + absl::StrJoin(text.subspan(match.line + found.size()), "");
}

// A program may hold a line of equals signs itself, as under a heading in a docstring. The divider
// is then the last one such that the parent has all that stands before it.
EditBlock SplitBlock(Span body, const std::vector<size_t>& dividers, string_view parent) {
  size_t divider = dividers[0];
  for (size_t i = 1; i < std::min(dividers.size(), kMaxDividers) &&
                     !FindMatches(Lines(parent), body.first(dividers[i])).empty();
       ++i)
    divider = dividers[i];
  const Span replace = body.subspan(divider + 1);
  return {{body.begin(), body.begin() + static_cast<ptrdiff_t>(divider)},
          {replace.begin(), replace.end()}};
}

}  // namespace

bool OpensEditBlock(string_view line) {
  static const LazyRE2 kOpener = {R"((?i)<{5,}\s*SEARCH>?\s*)"};
  return Matches(line, kOpener);
}

bool ClosesEditBlock(string_view line) {
  static const LazyRE2 kCloser = {R"((?i)>{5,}\s*REPLACE\s*(```\s*)?)"};
  return Matches(line, kCloser);
}

EditBlocks FindEditBlocks(const std::vector<string_view>& lines, string_view parent) {
  EditBlocks found;
  // Of the open block's body; 0 outside a block.
  size_t start = 0;
  std::vector<size_t> dividers;
  const auto defect = [&](string_view what) {
    return EditBlocks{{}, absl::StrCat("block ", found.blocks.size() + 1, " ", what)};
  };
  for (size_t i = 0; i < lines.size(); ++i) {
    if (OpensEditBlock(lines[i])) {
      if (start != 0) break;
      start = i + 1;
      dividers.clear();
    } else if (start != 0 && Divides(lines[i])) {
      dividers.push_back(i - start);
    } else if (ClosesEditBlock(lines[i])) {
      if (start == 0) return defect("has no `<<<<<<< SEARCH` line");
      if (dividers.empty()) return defect("has no `=======` line");
      if (found.blocks.size() == kMaxBlocks) return defect("is past the limit");
      found.blocks.push_back(SplitBlock(Span(lines).subspan(start, i - start), dividers, parent));
      start = 0;
    }
  }
  return start != 0 ? defect("has no `>>>>>>> REPLACE` line") : found;
}

v1::Proposal ApplyEditBlocks(string_view parent, const std::vector<EditBlock>& blocks) {
  v1::Proposal proposal;
  std::string text(parent);
  for (size_t i = 0; i < blocks.size(); ++i) {
    const EditBlock& block = blocks[i];
    const std::vector<string_view> lines = Lines(text);
    const bool empty = std::ranges::all_of(block.search, IsBlank);
    const std::vector<Match> matches =
        empty ? std::vector<Match>() : FindMatches(lines, block.search);
    if (matches.size() == 1) {
      text = Replace(lines, block, matches[0], EndingOf(parent));
      continue;
    }
    const string_view what = empty             ? " is empty"
                             : matches.empty() ? " matches no lines of the program:\n"
                                               : " matches in more than one place:\n";
    *proposal.mutable_failure() = MakeFailure(
        matches.empty() ? v1::FAILURE_KIND_SEARCH_NOT_FOUND : v1::FAILURE_KIND_SEARCH_AMBIGUOUS,
        "the SEARCH text of block ", i + 1, what,
        HeadAndTail(absl::StrJoin(block.search, "\n"), 1000));
    return proposal;
  }
  proposal.set_content(text);
  return proposal;
}

}  // namespace coppice

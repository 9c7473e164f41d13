#include "base/patch/edits.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/hash.h"
#include "base/problem/needs.h"
#include "base/problem/protection.h"
#include "base/source/lexer.h"
#include "base/text.h"
#include "re2/re2.h"

namespace coppice {
namespace {

using absl::string_view;
// Layout starts with a line break, which no other token does.
using Words = std::vector<std::string>;

// The tokens of one stretch of changed lines.
struct Edit {
  Words removed;
  Words added;
  // For each removed token, and for what follows the last: its old line, and its place in that.
  std::vector<std::pair<int64_t, size_t>> places;
};

std::string SideOf(const Hunk& hunk, char other_sign) {
  std::string text;
  for (const Hunk::Line& line : hunk.lines) {
    if (line.sign != other_sign) absl::StrAppend(&text, absl::StripSuffix(line.text, "\n"), "\n");
  }
  return text;
}

// Python's triple quotation mark, if the first in these lines closes a string. One that opens a
// string follows an operator or a bracket, or a line that ends in one.
std::string OpenQuotation(const std::string& lines) {
  static const LazyRE2 kFirst = {R"re((?s)^(.*?)("""|\x27{3})(.?))re"};
  static const LazyRE2 kBeforeOpening = {R"((?i)(?:[=(\[{,:+%\\]|return)\s*[rbfu]{0,2}$)"};
  std::string before;
  std::string mark;
  std::string next;
  if (!RE2::PartialMatch(lines, *kFirst, &before, &mark, &next)) return "";
  const bool opens = absl::StripAsciiWhitespace(before).empty() ||
                     !absl::StrContains("\r\n),. ", next) ||
                     RE2::PartialMatch(before, *kBeforeOpening);
  return opens ? "" : mark;
}

// For each line. A string of several lines is cut at their ends.
std::vector<Words> WordsByLine(Syntax syntax, const std::string& opening, const std::string& text) {
  std::vector<Words> lines;
  std::vector<size_t> ends;
  for (const string_view line : Lines(text)) {
    lines.push_back(syntax == Syntax::kUnknown ? Words{" " + std::string(line)} : Words());
    ends.push_back(opening.size() + (line.end() - text.data()));
  }
  if (syntax == Syntax::kUnknown || lines.empty()) return lines;
  const std::string source = opening + text;
  for (const Token& token : LexFragment(syntax, source)) {
    size_t line = std::min<size_t>(std::ranges::upper_bound(ends, token.offset) - ends.begin(),
                                   lines.size() - 1);
    if (token.kind == Token::Kind::kLayout) {
      lines[line].push_back(absl::StrCat("\n", token.text));
      continue;
    }
    for (const string_view piece : Lines(token.text))
      lines[line++].push_back(absl::StrCat(" ", piece));
  }
  return lines;
}

// A line of context counts as changed if it reads differently on the two sides, as it does when a
// comment is opened above it.
std::vector<Edit> EditsOf(Syntax syntax, const Hunk& hunk) {
  const std::string old_text = SideOf(hunk, '+');
  const std::string opening = syntax == Syntax::kPython ? OpenQuotation(old_text) : "";
  const std::vector<Words> olds = WordsByLine(syntax, opening, old_text);
  const std::vector<Words> news = WordsByLine(syntax, opening, SideOf(hunk, '-'));
  std::vector<Edit> edits;
  Edit edit;
  int64_t old_at = 0;
  int64_t new_at = 0;
  const auto close = [&] {
    edit.places.emplace_back(hunk.lines_before + old_at, 0);
    if (edit.removed != edit.added) edits.push_back(edit);
    edit = {};
  };
  const Words none;
  for (const Hunk::Line& line : hunk.lines) {
    const Words& old_words = line.sign != '+' ? olds[old_at] : none;
    const Words& new_words = line.sign != '-' ? news[new_at++] : none;
    if (old_words != new_words) {
      for (size_t i = 0; i < old_words.size(); ++i)
        edit.places.emplace_back(hunk.lines_before + old_at, i);
      edit.removed.insert(edit.removed.end(), old_words.begin(), old_words.end());
      edit.added.insert(edit.added.end(), new_words.begin(), new_words.end());
    } else if (!old_words.empty()) {
      close();
    }
    if (line.sign != '+') ++old_at;
  }
  close();
  return edits;
}

Syntax SyntaxOf(const FileChange& change) {
  return LanguageOf(std::filesystem::path(change.path()).extension().string()).syntax;
}

// Without the tokens that both sides have at their start and at their end.
std::string Describe(const Edit& edit) {
  const auto [old_end, new_end] = std::mismatch(edit.removed.rbegin(), edit.removed.rend(),
                                                edit.added.rbegin(), edit.added.rend());
  const auto [old_start, new_start] =
      std::mismatch(edit.removed.begin(), old_end.base(), edit.added.begin(), new_end.base());
  const auto [line, column] = edit.places[old_start - edit.removed.begin()];
  const auto sized = [](std::string* text, const std::string& word) {
    absl::StrAppend(text, word.size(), ":", word);
  };
  return absl::StrCat("@", line, ".", column, "-",
                      absl::StrJoin(old_start, old_end.base(), "", sized), "+",
                      absl::StrJoin(new_start, new_end.base(), "", sized));
}

// Empty when it changes nothing that counts.
std::string Describe(const FileChange& change) {
  std::string edits;
  for (const Hunk& hunk : change.hunks) {
    for (const Edit& edit : EditsOf(SyntaxOf(change), hunk)) edits += Describe(edit);
    if (SyntaxOf(change) == Syntax::kUnknown && !hunk.lines.empty() &&
        !absl::EndsWith(hunk.lines.back().text, "\n") && hunk.lines.back().sign != ' ')
      edits += hunk.lines.back().sign;
  }
  const bool mode = change.executable && (*change.executable || !change.old_path.empty());
  if (edits.empty() && change.old_path == change.new_path && !mode && change.opaque.empty())
    return "";
  return absl::StrCat(QuotePath(change.old_path), "\n", QuotePath(change.new_path), "\n",
                      change.copied ? "copy" : "",
                      mode ? absl::StrCat(*change.executable ? 755 : 644) : "", change.opaque, "\n",
                      edits);
}

void Count(Syntax syntax, const Words& words, int sign, std::map<std::string, int>& balance) {
  std::string last;
  for (const std::string& word : words) {
    if (word[0] == '\n') continue;
    for (const string_view token :
         absl::StrSplit(word, absl::ByAnyChar(syntax == Syntax::kUnknown ? " \t\n" : "\n"),
                        absl::SkipEmpty())) {
      balance[std::string(token)] += sign;
      if (!last.empty()) balance[absl::StrCat(last, "\n", token)] += sign;
      last = std::string(token);
    }
  }
}

void AddFeatures(const FileChange& change, Words& features) {
  std::map<std::string, int> balance;
  for (const Hunk& hunk : change.hunks) {
    for (const Edit& edit : EditsOf(SyntaxOf(change), hunk)) {
      Count(SyntaxOf(change), edit.removed, -1, balance);
      Count(SyntaxOf(change), edit.added, 1, balance);
    }
  }
  const size_t known = features.size();
  for (const auto& [token, count] : balance) {
    for (int i = 0; i < std::abs(count); ++i)
      features.push_back(absl::StrCat(change.path(), count > 0 ? "\n+" : "\n-", i, token));
  }
  // Such as a change of indentation, or of the file's name.
  if (features.size() > known) return;
  if (const std::string other = Describe(change); !other.empty()) features.push_back(other);
}

}  // namespace

std::string ClassOf(const Patch& patch) {
  Words files;
  for (const FileChange& change : patch) {
    if (const std::string text = Describe(change); !text.empty()) files.push_back(HashOf(text));
  }
  std::ranges::sort(files);
  return absl::StrJoin(files, "");
}

std::vector<std::string> FeaturesOf(const Patch& patch) {
  static const LazyRE2 kDocument = {R"((?i)\.(md|rst|txt|adoc)$)"};
  Words sources;
  Words others;
  for (const FileChange& change : patch)
    AddFeatures(change, IsTestPath(change.path()) || RE2::PartialMatch(change.path(), *kDocument)
                            ? others
                            : sources);
  return sources.empty() ? others : sources;
}

}  // namespace coppice

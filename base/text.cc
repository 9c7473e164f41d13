#include "base/text.h"

#include <re2/re2.h>
#include <utf8.h>

#include <algorithm>
#include <iterator>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace coppice {
namespace {

bool ContinuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (absl::ascii_tolower(letter) == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool IsUtf8(absl::string_view bytes) { return utf8::is_valid(bytes.begin(), bytes.end()); }

std::string ToUtf8(absl::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  utf8::unchecked::replace_invalid(bytes.begin(), bytes.end(), std::back_inserter(text));
  return text;
}

absl::string_view WithoutByteOrderMark(absl::string_view text) {
  return absl::StripPrefix(text, "\xEF\xBB\xBF");
}

absl::string_view Head(absl::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && ContinuesCharacter(text[max_bytes])) --max_bytes;
  return text.substr(0, max_bytes);
}

absl::string_view Tail(absl::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  text.remove_prefix(text.size() - max_bytes);
  while (!text.empty() && ContinuesCharacter(text.front())) text.remove_prefix(1);
  return text;
}

std::string HeadAndTail(absl::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  constexpr absl::string_view kGap = "\n[...]\n";
  const size_t half = (max_bytes - std::min(max_bytes, kGap.size())) / 2;
  return absl::StrCat(Head(text, half), kGap, Tail(text, half));
}

std::string Printable(absl::string_view text) {
  const std::string valid = absl::StrReplaceAll(ToUtf8(text), {{"\r\n", "\n"}});
  std::string shown;
  for (auto at = valid.begin(); at != valid.end();) {
    const uint32_t point = utf8::unchecked::next(at);
    const bool control = point < 0x20 || (point >= 0x7F && point < 0xA0);
    if (control && point != '\n' && point != '\t') {
      absl::StrAppendFormat(&shown, "\\x%02x", point);
    } else {
      utf8::unchecked::append(point, std::back_inserter(shown));
    }
  }
  return shown;
}

std::string OneLine(absl::string_view text, size_t max_bytes) {
  static const LazyRE2 kSpace = {R"(\s+)"};
  std::string line = Printable(absl::StripAsciiWhitespace(text));
  RE2::GlobalReplace(&line, *kSpace, " ");
  return line.size() <= max_bytes ? line : absl::StrCat(Head(line, max_bytes), "...");
}

std::vector<absl::string_view> Lines(absl::string_view text) {
  std::vector<absl::string_view> lines;
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    lines.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return lines;
}

std::string Nearest(absl::string_view word, const std::vector<std::string>& choices) {
  word = Head(word, 100);
  return *std::ranges::min_element(choices, {}, [&](const std::string& choice) {
    // `cost` is nearer to `cost_usd` than to `time`, though it takes as many edits.
    const bool part = word.size() > 2 && (choice.find(std::string(word)) != std::string::npos ||
                                          word.find(choice) != absl::string_view::npos);
    return std::pair(!part, EditDistance(word, choice));
  });
}

std::string ShellWord(absl::string_view word) {
  static const LazyRE2 kPlain = {R"([\w./:=@+-]+)"};
  std::string text(word);
  if (RE2::FullMatch(text, *kPlain)) return text;
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}), "'");
}

}  // namespace coppice

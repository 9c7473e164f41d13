#include "server/memory/terms.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/hash.h"
#include "base/text.h"

namespace coppice {
namespace {

#define COPPICE_UNSPACED R"(\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai})"

constexpr size_t kLongestText = 4000;

std::string PrefixOf(const std::string& space) {
  std::string digits = HashOf(space).substr(0, 8);
  for (char& digit : digits) digit = static_cast<char>('0' + digit % 10);
  return digits;
}

std::vector<std::string> Pieces(const std::string& text, const LazyRE2& piece) {
  std::vector<std::string> pieces;
  re2::StringPiece rest(text);
  for (std::string found; RE2::FindAndConsume(&rest, *piece, &found);) pieces.push_back(found);
  return pieces;
}

std::vector<std::string> Words(absl::string_view text, bool with_single_characters) {
  static const LazyRE2 kRun = {"([" COPPICE_UNSPACED "]+|(?:[^\\PL" COPPICE_UNSPACED
                               "]\\pM*){2,})"};
  static const LazyRE2 kCharacter = {"([" COPPICE_UNSPACED "])"};
  static const LazyRE2 kHump = {"([A-Z]?[a-z]{2,})"};
  std::vector<std::string> words;
  for (const std::string& run : Pieces(std::string(Head(text, kLongestText)), kRun)) {
    const std::vector<std::string> characters =
        absl::ascii_isascii(run[0]) ? std::vector<std::string>() : Pieces(run, kCharacter);
    if (characters.size() < 2) words.push_back(run);
    for (size_t i = 1; i < characters.size(); ++i)
      words.push_back(characters[i - 1] + characters[i]);
    if (with_single_characters && characters.size() > 1)
      words.insert(words.end(), characters.begin(), characters.end());
    // `OverflowError` is also found by `overflow`.
    if (std::any_of(run.begin() + 1, run.end(), absl::ascii_isupper))
      std::ranges::move(Pieces(run, kHump), std::back_inserter(words));
  }
  return words;
}

}  // namespace

std::string TermsToIndex(const std::string& space, absl::string_view text) {
  const std::string prefix = PrefixOf(space);
  std::string terms;
  for (const std::string& word : Words(text, true)) absl::StrAppend(&terms, prefix, word, " ");
  return terms;
}

std::vector<std::string> TermsToFind(const std::string& space, absl::string_view text,
                                     size_t most) {
  const std::string prefix = PrefixOf(space);
  std::vector<std::string> terms;
  for (const std::string& word : Words(text, false)) {
    std::string term = absl::StrCat("\"", prefix, absl::AsciiStrToLower(word), "\"");
    if (terms.size() < most && std::ranges::find(terms, term) == terms.end())
      terms.push_back(std::move(term));
  }
  return terms;
}

}  // namespace coppice

#include "server/memory/terms.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/hash.h"
#include "base/matches.h"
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

using Views = std::vector<absl::string_view>;

Views Words(absl::string_view text, bool with_single_characters) {
  static const LazyRE2 kRun = {"[" COPPICE_UNSPACED "]+|(?:[^\\PL" COPPICE_UNSPACED "]\\pM*){2,}"};
  static const LazyRE2 kCharacter = {"[" COPPICE_UNSPACED "]"};
  static const LazyRE2 kHump = {"[A-Z]?[a-z]{2,}"};
  Views words;
  for (const absl::string_view run : Matches(Head(text, kLongestText), *kRun)) {
    const Views characters = absl::ascii_isascii(run[0]) ? Views() : Matches(run, *kCharacter);
    if (characters.size() < 2) words.push_back(run);
    for (size_t i = 1; i < characters.size(); ++i)
      words.emplace_back(characters[i - 1].data(), characters[i].end() - characters[i - 1].begin());
    if (with_single_characters && characters.size() > 1)
      words.insert(words.end(), characters.begin(), characters.end());
    // `OverflowError` is also found by `overflow`.
    if (std::any_of(run.begin() + 1, run.end(), absl::ascii_isupper))
      std::ranges::copy(Matches(run, *kHump), std::back_inserter(words));
  }
  return words;
}

}  // namespace

std::string TermsToIndex(const std::string& space, absl::string_view text) {
  const std::string prefix = PrefixOf(space);
  std::string terms;
  for (const absl::string_view word : Words(text, true)) absl::StrAppend(&terms, prefix, word, " ");
  return terms;
}

std::vector<std::string> TermsToFind(const std::string& space, absl::string_view text,
                                     size_t most) {
  const std::string prefix = PrefixOf(space);
  std::vector<std::string> terms;
  for (const absl::string_view word : Words(text, false)) {
    if (terms.size() == most) break;
    std::string term = absl::StrCat("\"", prefix, absl::AsciiStrToLower(word), "\"");
    if (std::ranges::find(terms, term) == terms.end()) terms.push_back(std::move(term));
  }
  return terms;
}

}  // namespace coppice

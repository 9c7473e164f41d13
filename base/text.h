#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace coppice {

inline bool IsOneOf(absl::string_view word, std::initializer_list<absl::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool IsUtf8(absl::string_view bytes);
// Puts U+FFFD in place of what is not UTF-8. A proto's string field cannot hold anything else.
std::string ToUtf8(absl::string_view bytes);
absl::string_view WithoutByteOrderMark(absl::string_view text);

// These cut UTF-8 between characters, and give at most `max_bytes`.
absl::string_view Head(absl::string_view text, size_t max_bytes);
absl::string_view Tail(absl::string_view text, size_t max_bytes);
// Drops the middle, and says so there.
std::string HeadAndTail(absl::string_view text, size_t max_bytes);

// Spells out the control characters that could command a terminal. Keeps tabs and line ends.
std::string Printable(absl::string_view text);
// The same on one line, with runs of white space folded.
std::string OneLine(absl::string_view text, size_t max_bytes);

// Each line keeps its ending, so that they join to `text` again.
std::vector<absl::string_view> Lines(absl::string_view text);

// The choice with the fewest edits from `word`. `choices` is not empty.
std::string Nearest(absl::string_view word, const std::vector<std::string>& choices);

// `word` as a shell reads it back. Quoted only if it must be.
std::string ShellWord(absl::string_view word);

}  // namespace coppice

#pragma once

#include <vector>

#include "absl/strings/string_view.h"

namespace coppice {

// The rules that the lexer follows.
enum class Syntax { kUnknown, kPython, kC, kJava, kJavaScript, kGo, kRust, kJson };

struct Language {
  Syntax syntax = Syntax::kUnknown;
  // What a Markdown fence calls it, the usual word first.
  std::vector<absl::string_view> tags;
};

// For a suffix such as `.py`. An unknown one gives a language whose only tag is the suffix's
// letters, which then lives as long as `suffix`.
Language LanguageOf(absl::string_view suffix);
// Whether a fenced block with that tag is in one of the languages that `LanguageOf` knows.
bool IsLanguageTag(absl::string_view tag);

}  // namespace coppice

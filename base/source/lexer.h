#pragma once

#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/source/language.h"

namespace coppice {

struct Token {
  enum class Kind {
    kWord,
    kNumber,
    kString,
    kOperator,
    // Layout that has meaning: the end of a statement or directive, a change of indentation.
    kLayout,
  };
  Kind kind;
  // Points into the source, except for layout.
  absl::string_view text;
  // Where in the source it starts.
  size_t offset = 0;
};

// What counts of a program: no comments, and no layout without meaning. Where the rules are in
// doubt it keeps too much rather than too little. Gives nothing for a text that breaks the
// language's lexical rules, such as an unclosed string.
std::optional<std::vector<Token>> Lex(Syntax syntax, absl::string_view source);

// A text, lexed once for all that read it. One of an unknown language has no tokens.
struct Lexed {
  Lexed(Syntax syntax, absl::string_view source)
      : text(source), tokens(syntax == Syntax::kUnknown ? std::nullopt : Lex(syntax, source)) {}

  absl::string_view text;
  std::optional<std::vector<Token>> tokens;
};

// As `Lex`, for some lines from the middle of a file. Indentation stands as it is written, and what
// is not closed is one string.
std::vector<Token> LexFragment(Syntax syntax, absl::string_view lines);

}  // namespace coppice

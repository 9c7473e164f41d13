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
};

// What counts of a program: no comments, and no layout without meaning. Where the rules are in
// doubt it keeps too much rather than too little. Gives nothing for a text that breaks the
// language's lexical rules, such as an unclosed string.
std::optional<std::vector<Token>> Lex(Syntax syntax, absl::string_view source);

}  // namespace coppice

#include "base/source/fingerprint.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/hash.h"
#include "base/source/lexer.h"

namespace coppice {

std::string Fingerprint(Syntax syntax, absl::string_view source) {
  const auto tokens = syntax == Syntax::kUnknown ? std::nullopt : Lex(syntax, source);
  std::string form;
  if (tokens) {
    for (const Token& token : *tokens) {
      absl::StrAppend(&form, token.kind == Token::Kind::kLayout ? "L" : "T", token.text.size(), ":",
                      token.text);
    }
  } else {
    form = absl::StrCat("=", source);
  }
  return absl::HexStringToBytes(HashOf(form).substr(0, 32));
}

}  // namespace coppice

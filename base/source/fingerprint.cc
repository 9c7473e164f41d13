#include "base/source/fingerprint.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/hash.h"

namespace coppice {
namespace {

// Each token stands after its kind and its length, seven bits to a byte.
std::string FormOf(const Lexed& source) {
  if (!source.tokens) return absl::StrCat("=", source.text);
  std::string form;
  form.reserve(source.text.size() + 2 * source.tokens->size());
  for (const Token& token : *source.tokens) {
    form += token.kind == Token::Kind::kLayout ? 'L' : 'T';
    size_t length = token.text.size();
    for (; length >= 0x80; length >>= 7) form += static_cast<char>(length | 0x80);
    form += static_cast<char>(length);
    form.append(token.text.data(), token.text.size());
  }
  return form;
}

}  // namespace

std::string Fingerprint(const Lexed& source) {
  return absl::HexStringToBytes(HashOf(FormOf(source)).substr(0, 32));
}

}  // namespace coppice

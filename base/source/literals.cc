#include "base/source/literals.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace coppice {
namespace {

using absl::string_view;

constexpr int kMaxNesting = 20;

size_t LineLength(string_view text) { return std::min(text.find('\n'), text.size()); }

// Up to the end of the first `closer` at or after `from`.
size_t Through(string_view text, size_t from, string_view closer) {
  const size_t at = text.find(closer, from);
  return at == string_view::npos ? kUnclosed : at + closer.size();
}

size_t NestedCommentLength(string_view text) {
  int depth = 0;
  for (size_t at = 0; at + 1 < text.size(); ++at) {
    const string_view pair = text.substr(at, 2);
    if (pair != "/*" && pair != "*/") continue;
    depth += pair == "/*" ? 1 : -1;
    if (++at; depth == 0) return at + 1;
  }
  return kUnclosed;
}

struct Quoting {
  string_view quote;
  bool multiline = false;
  // Opens code within the string, which may hold strings of its own.
  string_view hole;
};

size_t NestedStringLength(Syntax syntax, string_view text, int nesting);

// From just inside a hole to just past its closing brace.
size_t HoleLength(Syntax syntax, string_view text, int nesting) {
  int depth = 1;
  for (size_t at = 0; at < text.size();) {
    const size_t string = NestedStringLength(syntax, text.substr(at), nesting + 1);
    if (string == kUnclosed) break;
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at + 1;
    at += std::max({string, WordLength(text.substr(at)), size_t{1}});
  }
  return kUnclosed;
}

size_t QuotedLength(Syntax syntax, string_view text, size_t prefix, const Quoting& quoting,
                    int nesting) {
  for (size_t at = prefix + quoting.quote.size(); at < text.size();) {
    const string_view rest = text.substr(at);
    if (absl::StartsWith(rest, quoting.quote)) return at + quoting.quote.size();
    if (rest[0] == '\n' && !quoting.multiline) break;
    if (absl::StartsWith(rest, "\\\r\n")) {
      at += 3;
    } else if (rest[0] == '\\' || (quoting.hole == "{" && absl::StartsWith(rest, "{{"))) {
      // A backslash does not escape the brace of an f-string.
      at += quoting.hole == "{" && absl::StartsWith(rest, "\\{") ? 1 : 2;
    } else if (!quoting.hole.empty() && absl::StartsWith(rest, quoting.hole)) {
      const size_t hole = HoleLength(syntax, rest.substr(quoting.hole.size()), nesting);
      if (hole == kUnclosed) break;
      at += quoting.hole.size() + hole;
    } else {
      ++at;
    }
  }
  return kUnclosed;
}

size_t PythonStringLength(string_view text, size_t prefix, int nesting) {
  const std::string letters = absl::AsciiStrToLower(text.substr(0, prefix));
  const bool formatted = IsOneOf(letters, {"f", "fr", "rf", "t", "tr", "rt"});
  if (!formatted && !IsOneOf(letters, {"", "r", "b", "u", "br", "rb"})) return 0;
  const string_view three = text.substr(prefix, 3);
  const bool triple = three == R"(""")" || three == "'''";
  const Quoting quoting = {three.substr(0, triple ? 3 : 1), triple, formatted ? "{" : ""};
  return QuotedLength(Syntax::kPython, text, prefix, quoting, nesting);
}

size_t CStringLength(string_view text, size_t prefix) {
  const string_view letters = text.substr(0, prefix);
  if (text[prefix] == '"' && IsOneOf(letters, {"R", "LR", "uR", "UR", "u8R"})) {
    const size_t open = text.substr(0, prefix + 18).find('(');
    if (open == string_view::npos) return kUnclosed;
    return Through(text, open, absl::StrCat(")", text.substr(prefix + 1, open - prefix - 1), "\""));
  }
  if (!IsOneOf(letters, {"", "L", "u", "U", "u8"})) return 0;
  return QuotedLength(Syntax::kC, text, prefix, {text.substr(prefix, 1)}, 0);
}

size_t RustStringLength(string_view text, size_t prefix) {
  const string_view letters = text.substr(0, prefix);
  if (IsOneOf(letters, {"r", "br", "cr"})) {
    const size_t open = text.find_first_not_of('#', prefix);
    if (open == string_view::npos || text[open] != '"') return 0;
    return Through(text, open + 1, "\"" + std::string(open - prefix, '#'));
  }
  if (!IsOneOf(letters, {"", "b", "c"}) || (text[prefix] != '"' && text[prefix] != '\'')) return 0;
  // `'a` is a lifetime, and `'a'` a character.
  const size_t name = text[prefix] == '\'' ? WordLength(text.substr(prefix + 1)) : 0;
  if (name > 0 && text.substr(prefix + 1 + name, 1) != "'") return 0;
  return QuotedLength(Syntax::kRust, text, prefix, {text.substr(prefix, 1), true}, 0);
}

size_t NestedStringLength(Syntax syntax, string_view text, int nesting) {
  const size_t prefix = WordLength(text);
  if (prefix == text.size()) return 0;
  if (nesting > kMaxNesting) return kUnclosed;
  if (syntax == Syntax::kRust) return RustStringLength(text, prefix);
  if (text[0] == '`' && syntax == Syntax::kGo) return Through(text, 1, "`");
  if (text[0] == '`' && syntax == Syntax::kJavaScript) {
    return QuotedLength(syntax, text, 0, {"`", true, "${"}, nesting);
  }
  if (text[prefix] != '"' && text[prefix] != '\'') return 0;
  if (syntax == Syntax::kPython) return PythonStringLength(text, prefix, nesting);
  if (syntax == Syntax::kC) return CStringLength(text, prefix);
  if (prefix > 0 || syntax == Syntax::kUnknown) return 0;
  const bool block = syntax == Syntax::kJava && absl::StartsWith(text, R"(""")");
  return QuotedLength(syntax, text, 0, {text.substr(0, block ? 3 : 1), block}, nesting);
}

}  // namespace

size_t CommentLength(Syntax syntax, string_view text) {
  if (syntax == Syntax::kUnknown || syntax == Syntax::kJson) return 0;
  if (syntax == Syntax::kPython) return text[0] == '#' ? LineLength(text) : 0;
  if (absl::StartsWith(text, "/*")) {
    return syntax == Syntax::kRust ? NestedCommentLength(text) : Through(text, 2, "*/");
  }
  if (!absl::StartsWith(text, "//")) return 0;
  size_t length = LineLength(text);
  // In C a backslash pulls the next line into the comment.
  while (syntax == Syntax::kC && length < text.size() &&
         (absl::EndsWith(text.substr(0, length), "\\") ||
          absl::EndsWith(text.substr(0, length), "\\\r"))) {
    length += 1 + LineLength(text.substr(length + 1));
  }
  return length;
}

size_t StringLength(Syntax syntax, string_view text) { return NestedStringLength(syntax, text, 0); }

size_t NumberLength(Syntax syntax, string_view text) {
  const auto digit_at = [&](size_t at) {
    return at < text.size() && absl::ascii_isdigit(text[at]);
  };
  if (!digit_at(0) && !(text[0] == '.' && digit_at(1))) return 0;
  const char exponent = absl::StartsWithIgnoreCase(text, "0x") ? 'p' : 'e';
  size_t at = 1;
  for (; at < text.size(); ++at) {
    const char sign = text[at];
    const bool continues = absl::ascii_isalnum(sign) || sign == '_' ||
                           (sign == '.' && text.substr(at, 2) != "..") ||
                           ((sign == '+' || sign == '-') &&
                            absl::ascii_tolower(text[at - 1]) == exponent && digit_at(at + 1)) ||
                           (sign == '\'' && syntax == Syntax::kC && at + 1 < text.size() &&
                            absl::ascii_isxdigit(text[at + 1]));
    if (!continues) break;
  }
  return at;
}

size_t WordLength(string_view text) {
  const auto* const end = std::ranges::find_if_not(text, [](char sign) {
    return absl::ascii_isalnum(sign) || sign == '_' || sign == '$' || !absl::ascii_isascii(sign);
  });
  return end - text.begin();
}

size_t RegexLength(string_view text) {
  bool in_class = false;
  for (size_t at = 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == '/' && !in_class) return at + 1;
    if (text[at] == '[' || text[at] == ']') in_class = text[at] == '[';
    if (text[at] == '\\') ++at;
  }
  return kUnclosed;
}

}  // namespace coppice

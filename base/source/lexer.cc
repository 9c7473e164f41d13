#include "base/source/lexer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/hash.h"
#include "base/source/literals.h"
#include "base/text.h"
#include "re2/re2.h"

namespace coppice {
namespace {

using absl::string_view;
using Kind = Token::Kind;

size_t OperatorLength(Syntax syntax, string_view text) {
  if (text.size() == 1 || !absl::ascii_ispunct(text[1])) return 1;
  const string_view two = text.substr(0, 2);
  const string_view three = text.substr(0, 3);
  if (text.substr(0, 4) == ">>>=") return 4;
  if (IsOneOf(three, {"<<=", ">>=", "**=", "//=", "...", "===", "!==", ">>>", "<=>", "->*",
                      "..=", "&^=", "&&=", "||=", "?\?=", "<<<"})) {
    return 3;
  }
  if (IsOneOf(two, {"==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<",
                    ">>", "->"}))
    return 2;
  const bool pair = [&] {
    switch (syntax) {
      case Syntax::kPython:
        return IsOneOf(two, {"**", "//", ":=", "@="});
      case Syntax::kRust:
        return IsOneOf(two, {"&&", "||", "::", "=>", ".."});
      case Syntax::kGo:
        return IsOneOf(two, {"&&", "||", "++", "--", ":=", "<-", "&^"});
      case Syntax::kC:
        return IsOneOf(two, {"&&", "||", "++", "--", "::", "##", ".*"});
      default:
        return IsOneOf(two, {"&&", "||", "++", "--", "::", "**", "=>", "??", "?.", ".."});
    }
  }();
  return pair ? 2 : 1;
}

class Lexer {
 public:
  Lexer(Syntax syntax, string_view source, bool fragment)
      : syntax_(syntax),
        fragment_(fragment),
        size_(source.size()),
        rest_(source),
        line_(source.data()) {}

  std::optional<std::vector<Token>> Run() && {
    while (!rest_.empty()) {
      if (!SkipLayout() && !TakeToken()) return std::nullopt;
    }
    EndLine();
    return std::move(tokens_);
  }

 private:
  void Add(Kind kind, string_view text) { tokens_.push_back({kind, text, size_ - rest_.size()}); }

  // Skips one piece of white space or one comment, if one is next.
  bool SkipLayout() {
    if (rest_[0] == '\n') {
      EndLine();
      rest_.remove_prefix(1);
      line_ = rest_.data();
      return true;
    }
    if (absl::ascii_isalnum(rest_[0])) return false;
    if (absl::ascii_isspace(rest_[0])) {
      rest_.remove_prefix(1);
      return after_gap_ = true;
    }
    size_t length = CommentLength(syntax_, rest_);
    if (length == kUnclosed || IsDirectiveComment()) return false;
    if (length == 0 && (syntax_ == Syntax::kPython || syntax_ == Syntax::kC))
      length = ContinuationLength();
    const bool spans_lines = absl::StrContains(rest_.substr(0, length), '\n');
    if (spans_lines && (syntax_ == Syntax::kGo || syntax_ == Syntax::kJavaScript)) EndLine();
    rest_.remove_prefix(length);
    after_gap_ = after_gap_ || length > 0;
    return length > 0;
  }

  size_t ContinuationLength() const {
    // In C it joins what it splits, so there it is layout only after a space.
    if (syntax_ == Syntax::kC && !after_gap_) return 0;
    if (absl::StartsWith(rest_, "\\\r\n")) return 3;
    return absl::StartsWith(rest_, "\\\n") ? 2 : 0;
  }

  bool IsDirectiveComment() const {
    return syntax_ == Syntax::kGo && absl::StartsWith(rest_, "//go:");
  }

  void EndLine() {
    if (LineEndCounts()) Add(Kind::kLayout, "\n");
    in_directive_ = false;
    at_line_start_ = syntax_ != Syntax::kPython || brackets_ == 0;
  }

  bool LineEndCounts() const {
    if (tokens_.empty() || tokens_.back().kind == Kind::kLayout) return false;
    const Token& last = tokens_.back();
    switch (syntax_) {
      case Syntax::kPython:
        return brackets_ == 0;
      case Syntax::kC:
        return in_directive_;
      case Syntax::kGo:
        return last.kind != Kind::kOperator || IsOneOf(last.text, {")", "]", "}", "++", "--"});
      case Syntax::kJavaScript:
        return !IsOneOf(last.text,
                        {"{", "(", "[", ",", ";", "=", "=>", "+", "-", "*", "&&", "||", "?", ":"});
      default:
        return false;
    }
  }

  // Python: marks where a block opens or closes, however wide its indentation is.
  bool Indent() {
    const string_view indent(line_, rest_.data() - line_);
    if (fragment_) {
      Add(Kind::kLayout, indent);
      return true;
    }
    if (indent.size() > indents_.back().size() && absl::StartsWith(indent, indents_.back())) {
      indents_.push_back(indent);
      Add(Kind::kLayout, "indent");
    }
    while (indent.size() < indents_.back().size()) {
      indents_.pop_back();
      Add(Kind::kLayout, "dedent");
    }
    return indent == indents_.back();
  }

  bool TakeToken() {
    if (at_line_start_ && syntax_ == Syntax::kPython && !Indent()) return false;
    if (at_line_start_ && syntax_ == Syntax::kC && rest_[0] == '#') {
      in_directive_ = true;
      Add(Kind::kLayout, "directive");
    } else if (in_directive_ && after_gap_) {
      // `#define f (x)` is not `#define f(x)`.
      Add(Kind::kLayout, " ");
    }
    const auto [kind, length] = NextToken();
    if (length == kUnclosed && !fragment_) return false;
    const Token token = {kind, rest_.substr(0, length == kUnclosed ? UnclosedLength() : length)};
    const char sign = kind == Kind::kOperator ? token.text[0] : ' ';
    if (sign == '(' || sign == '[' || sign == '{') ++brackets_;
    if ((sign == ')' || sign == ']' || sign == '}') && brackets_ > 0) --brackets_;
    DropLineEndBefore(token);
    Add(token.kind, token.text);
    rest_.remove_prefix(token.text.size());
    at_line_start_ = after_gap_ = false;
    return true;
  }

  // A lone quotation mark reaches only to the end of its line.
  size_t UnclosedLength() const {
    static const LazyRE2 kOneLine = {R"(\w{0,2}(?:'(?:[^']|'[^'])|"(?:[^"]|"[^"]))|/[^*])"};
    re2::StringPiece start(rest_.data(), rest_.size());
    return RE2::Consume(&start, *kOneLine) && syntax_ != Syntax::kRust ? rest_.find('\n')
                                                                       : rest_.size();
  }

  // JavaScript lets the last statement of a block do without its end.
  void DropLineEndBefore(const Token& token) {
    if (syntax_ == Syntax::kJavaScript && token.text == "}" && !tokens_.empty() &&
        tokens_.back().kind == Kind::kLayout) {
      tokens_.pop_back();
    }
  }

  std::pair<Kind, size_t> NextToken() const {
    if (const size_t comment = CommentLength(syntax_, rest_); comment > 0)
      return {Kind::kString, comment};
    if (const size_t number = NumberLength(syntax_, rest_); number > 0)
      return {Kind::kNumber, number};
    if (const size_t string = StringLength(syntax_, rest_); string > 0)
      return {Kind::kString, string};
    if (const size_t word = WordLength(rest_); word > 0) return {Kind::kWord, word};
    if (syntax_ == Syntax::kJavaScript && rest_[0] == '/') {
      if (const size_t regex = PossibleRegexLength(); regex > 0) return {Kind::kString, regex};
    }
    return {Kind::kOperator, OperatorLength(syntax_, rest_)};
  }

  // JavaScript's `/` divides after a value, and opens a regular expression elsewhere.
  size_t PossibleRegexLength() const {
    if (tokens_.empty()) return RegexLength(rest_);
    const Token& last = tokens_.back();
    if (last.kind == Kind::kLayout || IsOneOf(last.text, {")", "}", "++", "--"})) {
      // It could be either. A regular expression's spaces and quotes count, so keep what may be
      // one.
      const size_t length = RegexLength(rest_);
      return length == kUnclosed || IsOneOf(rest_.substr(length, 1), {"/", "*"}) ? 0 : length;
    }
    const bool after_value =
        last.kind == Kind::kOperator
            ? last.text == "]"
            : !IsOneOf(last.text, {"return", "typeof", "case", "in", "of", "void", "delete",
                                   "throw", "new", "else", "do", "yield", "await", "instanceof"});
    return after_value ? 0 : RegexLength(rest_);
  }

  const Syntax syntax_;
  const bool fragment_;
  const size_t size_;
  string_view rest_;
  const char* line_;
  std::vector<Token> tokens_;
  std::vector<string_view> indents_ = {""};
  int brackets_ = 0;
  bool at_line_start_ = true;
  bool after_gap_ = false;
  bool in_directive_ = false;
};

}  // namespace

std::optional<std::vector<Token>> Lex(Syntax syntax, string_view source) {
  // cgo compiles the comments above this import.
  if (syntax == Syntax::kGo && absl::StrContains(source, "import \"C\"")) return std::nullopt;
  return Lexer(syntax, source, false).Run();
}

std::vector<Token> LexFragment(Syntax syntax, string_view lines) {
  return *Lexer(syntax, lines, true).Run();
}

}  // namespace coppice

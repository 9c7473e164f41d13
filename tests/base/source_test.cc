#include "base/source/fingerprint.h"
#include "base/source/markers.h"
#include "tests/support.h"

namespace coppice {
namespace {

struct Pair {
  const char* suffix;
  const char* a;
  const char* b;
};

bool Same(const Pair& pair) {
  const Syntax syntax = LanguageOf(pair.suffix).syntax;
  return Fingerprint({syntax, pair.a}) == Fingerprint({syntax, pair.b});
}

TEST(Fingerprint, IgnoresCommentsAndLayout) {
  for (const Pair& pair : std::vector<Pair>{
           {".py", "x=-1\n", "# note\nx = -1  # it's new\n\n"},
           {".py", "if a:\n  b\nc\n", "if a:\r\n\tb\r\n      # aside\r\nc"},
           {".py", "f(1, 2)\n", "f(\n    1,\n  2)\n"},
           {".py", "x = 1 + \\\n  2\n", "x = 1 + 2\n"},
           {".cc", "int f(){return 1'000;}", "int f() {\n  /* a\n b */ return 1'000;  // c\n}\n"},
           {".c", "#define A 1\nint x;", "#define A 1  // one\n\nint  x ;"},
           {".rs", "fn f<'a>(x: &'a u8) {}", "fn f<'a>(x:&'a u8){ /* /* in */ 'out */ }"},
           {".go", "x := []int{1,\n2}\n", "x:=[]int{1, 2} // two\n\n"},
           {".js", "if (a) { b = c / 2; }", "if (a) {\n  b = c/2; // half\n}"},
           {".java", "char c = '\"';", "char c='\"'; // quote"},
           {".json", R"({"a":[1,2]})", "{\n \"a\": [1, 2]\n}\n"},
       }) {
    EXPECT_TRUE(Same(pair)) << pair.a << "\n---\n" << pair.b;
  }
}

TEST(Fingerprint, KeepsWhatHasMeaning) {
  for (const Pair& pair : std::vector<Pair>{
           {".py", "x = 0.1234567\n", "x = 0.1234568\n"},
           {".py", "if a:\n  b\n  c\n", "if a:\n  b\nc\n"},
           {".py", "x = '# a'\n", "x = '# b'\n"},
           {".py", "x = 'a b'\n", "x = 'a  b'\n"},
           {".py", "x = 7 // 2\n", "x = 7 // 3\n"},
           {".py", "x = f\"{d[\"#\"]} a\"\n", "x = f\"{d[\"#\"]} b\"\n"},
           {".py", "'''\n# a\n'''\n", "'''\n# b\n'''\n"},
           {".py", "a\n-b\n", "a -b\n"},
           {".cc", "a - -b", "a--b"},
           {".cc", "#define F(x) x\n", "#define F (x) x\n"},
           {".cc", "#define A 1\nint x;", "#define A 1 int x;"},
           {".cc", "auto s = R\"x(\" // a)x\";", "auto s = R\"x(\" // b)x\";"},
           {".cc", "// a \\\nint x;", "// a\nint x;"},
           {".rs", "let s = r#\"\" // a\"#;", "let s = r#\"\" // b\"#;"},
           {".go", "return\nx\n", "return x\n"},
           {".go", "//go:noinline\nfunc f() {}", "func f() {}"},
           {".js", "x = /a b/;", "x = /a  b/;"},
           {".js", "x = `${`//a`}`;", "x = `${`//b`}`;"},
           {".js", "return\nx", "return x"},
           {".lisp", "(a b)", "(a  b)"},
           {".py", "x = 'open # a\n", "x = 'open # b\n"},
       }) {
    EXPECT_FALSE(Same(pair)) << pair.a << "\n---\n" << pair.b;
  }
}

TEST(Markers, TakeAnyCommentSyntaxButNoMention) {
  for (const char* line :
       {"# EVOLVE-BLOCK-START\r\n", "  /* EVOLVE-BLOCK-START */", "<!-- EVOLVE-BLOCK-START -->",
        "REM EVOLVE-BLOCK-START", "--EVOLVE-BLOCK-START: the rule"}) {
    EXPECT_EQ(MarkerOf(line), Marker::kStart) << line;
  }
  EXPECT_EQ(MarkerOf("# Edit only below EVOLVE-BLOCK-START"), Marker::kNone);
  EXPECT_EQ(MarkerOf("x = 'EVOLVE-BLOCK-END'"), Marker::kNone);
}

TEST(Markers, GuardTheFixedParts) {
  const std::string parent = "a\n# EVOLVE-BLOCK-START\nb\n# EVOLVE-BLOCK-END\nc\n";
  EXPECT_TRUE(CheckMarkers(parent, "a\n# EVOLVE-BLOCK-START\n# EVOLVE-BLOCK-END\nc\n").ok());
  EXPECT_THAT(MessageOf(CheckMarkers(parent, parent + "cheat()\n")), HasSubstr("`cheat()`"));
  EXPECT_FALSE(CheckMarkers(parent, "a\nb\nc\n").ok());
  EXPECT_TRUE(CheckMarkers("free\n", "anything\n").ok());
  EXPECT_THAT(MessageOf(SplitAtMarkers("a\n# EVOLVE-BLOCK-START\n").status()), HasSubstr("line 2"));
}

}  // namespace
}  // namespace coppice

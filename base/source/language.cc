#include "base/source/language.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace coppice {
namespace {

struct Entry {
  absl::string_view suffixes;
  Syntax syntax;
  absl::string_view tags;
};

constexpr Entry kLanguages[] = {
    {"py", Syntax::kPython, "python python3 py py3"},
    {"c", Syntax::kC, "c"},
    {"cc cpp cxx h hh hpp", Syntax::kC, "cpp c++ cc cxx hpp h c"},
    {"cu cuh", Syntax::kC, "cuda cu cpp c++"},
    {"java", Syntax::kJava, "java"},
    {"js mjs cjs", Syntax::kJavaScript, "javascript js"},
    {"ts mts", Syntax::kJavaScript, "typescript ts"},
    {"go", Syntax::kGo, "go golang"},
    {"rs", Syntax::kRust, "rust rs"},
    {"json", Syntax::kJson, "json"},
    {"cs", Syntax::kUnknown, "csharp cs c#"},
    {"f f90 f95", Syntax::kUnknown, "fortran f90"},
    {"hs", Syntax::kUnknown, "haskell hs"},
    {"jl", Syntax::kUnknown, "julia jl"},
    {"kt", Syntax::kUnknown, "kotlin kt"},
    {"lean", Syntax::kUnknown, "lean lean4"},
    {"m", Syntax::kUnknown, "matlab octave"},
    {"md", Syntax::kUnknown, "markdown md text"},
    {"ml", Syntax::kUnknown, "ocaml ml"},
    {"pl", Syntax::kUnknown, "perl pl"},
    {"rb", Syntax::kUnknown, "ruby rb"},
    {"sh bash", Syntax::kUnknown, "bash sh shell"},
    {"tex", Syntax::kUnknown, "latex tex"},
    {"txt", Syntax::kUnknown, "text txt plaintext markdown"},
    {"v sv", Syntax::kUnknown, "verilog systemverilog coq"},
    {"yaml yml", Syntax::kUnknown, "yaml yml"},
};

}  // namespace

Language LanguageOf(absl::string_view suffix) {
  suffix = absl::StripPrefix(suffix, ".");
  const std::string lower = absl::AsciiStrToLower(suffix);
  for (const Entry& entry : kLanguages) {
    for (const absl::string_view known : absl::StrSplit(entry.suffixes, ' ')) {
      if (known == lower) return {entry.syntax, absl::StrSplit(entry.tags, ' ')};
    }
  }
  return {Syntax::kUnknown, {suffix}};
}

bool IsLanguageTag(absl::string_view tag) {
  return std::ranges::any_of(kLanguages, [&](const Entry& entry) {
    const std::vector<absl::string_view> tags = absl::StrSplit(entry.tags, ' ');
    return std::ranges::find(tags, tag) != tags.end();
  });
}

}  // namespace coppice

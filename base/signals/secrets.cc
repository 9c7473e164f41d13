#include "base/signals/secrets.h"

#include <re2/re2.h>

#include <array>

namespace coppice {

#define COPPICE_SECRET_NAME \
  "(?:password|passwd|secret|(?:api|access|secret|private)[_-]?key|[_?&-]token)"
#define COPPICE_SIGN R"([\w+/=.!@#$%^*~-])"

void MaskSecrets(std::string& text) {
  // In each, the first group is what stands before the secret, and the second what follows it.
  static const std::array<LazyRE2, 9> kSecrets = {{
      {R"((?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)())"},
      {R"(\b()(?:sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|)"
       R"(glpat-[\w-]{20,}|hf_[A-Za-z0-9]{30,}|xox[abprs]-[\w-]{10,}|AIza[\w-]{30,}|)"
       R"((?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)())"},
      {R"((://[^\s/:@]*:)[^\s/@]+(@))"},
      {R"((?i)(authorization["']?\s*[:=]\s*["']?(?:basic|bearer|token) +)[\w+/=.~-]{8,}())"},
      // Parsers speak of tokens too, so a bare one must be long.
      {R"((?i)(\bbearer +|\btoken(?:=|["']? *[:=] *["']))[\w+/=.~-]{16,}())"},
      {"(?i)(" COPPICE_SECRET_NAME R"(["']? *[:=] *["'])[^\s"'][^\n"']{5,99}(["']))"},
      {"(?i)(" COPPICE_SECRET_NAME "=|--password +)" COPPICE_SIGN R"({6,}([\s&;"']|$))"},
      // After a space, a value needs a digit, so that code and prose are left alone.
      {"(?i)(" COPPICE_SECRET_NAME " *[:=] *)" COPPICE_SIGN R"({5,}\d)" COPPICE_SIGN
       R"(*([\s&;,"']|$))"},
      {"(?i)(" COPPICE_SECRET_NAME " *[:=] *)" COPPICE_SIGN R"(*\d)" COPPICE_SIGN
       R"({5,}([\s&;,"']|$))"},
  }};
  if (text.empty()) return;
  static const std::string kRewrite = std::string("\\1") + kMask + "\\2";
  for (const LazyRE2& secret : kSecrets) RE2::GlobalReplace(&text, *secret, kRewrite);
}

}  // namespace coppice

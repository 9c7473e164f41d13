#include "base/problem/command.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"

namespace coppice {

std::vector<std::string> Expand(const v1::Command& command, const Placeholders& placeholders) {
  if (command.argv().empty()) {
    // A placeholder that the user has quoted already must not be quoted twice.
    Placeholders quoted;
    for (const auto& [name, value] : placeholders) {
      for (const char* quote : {"", "\"", "'"})
        quoted.emplace_back(quote + name + quote, ShellWord(value));
    }
    return {"/bin/sh", "-c", absl::StrReplaceAll(command.shell(), quoted)};
  }
  std::vector<std::string> argv;
  for (const std::string& word : command.argv())
    argv.push_back(absl::StrReplaceAll(word, placeholders));
  return argv;
}

std::string CommandText(const v1::Command& command) {
  return command.argv().empty() ? command.shell() : absl::StrJoin(command.argv(), " ");
}

std::string ScriptOf(const v1::Command& command) {
  static const LazyRE2 kScript = {
      R"(^\s*(?:\S*/)?(?:python[\d.]*|node|sh|bash|ruby|perl|Rscript|julia)\s+(?:\./)?((?:\w|/|\.\./)[\w./-]*\.(?:py|m?js|sh|rb|pl|R|jl))(?:\s|$))"};
  std::string script;
  RE2::PartialMatch(CommandText(command), *kScript, &script);
  return script;
}

bool Mentions(const v1::Command& command, const std::string& placeholder) {
  return absl::StrContains(CommandText(command), placeholder);
}

}  // namespace coppice

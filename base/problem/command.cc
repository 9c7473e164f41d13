#include "base/problem/command.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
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

std::set<std::string> FilesRunBy(const v1::Command& command) {
  static const LazyRE2 kProgram = {R"(^\s*(?:\./)?(\S+))"};
  std::set<std::string> files;
  const std::string text = CommandText(command);
  for (const absl::string_view line : absl::StrSplit(text, absl::ByAnyChar(";&|\n"))) {
    v1::Command part;
    part.set_shell(std::string(line));
    std::string program;
    RE2::PartialMatch(part.shell(), *kProgram, &program);
    files.insert({program, ScriptOf(part)});
    if (program == "make") files.insert({"Makefile", "makefile", "GNUmakefile"});
    if (IsOneOf(program, {"npm", "pnpm", "yarn"})) files.insert("package.json");
  }
  return files;
}

bool Mentions(const v1::Command& command, const std::string& placeholder) {
  return absl::StrContains(CommandText(command), placeholder);
}

std::string FileOf(const v1::PythonFunction& python) {
  return python.function().substr(0, python.function().rfind(':'));
}

bool Mentions(const v1::Stage& stage, const std::string& path) {
  return Mentions(stage.command(), path) || Mentions(stage.produce(), path) ||
         FileOf(stage.python()) == path;
}

}  // namespace coppice

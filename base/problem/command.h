#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "coppice/v1/problem.pb.h"

namespace coppice {

// Pairs such as {"{candidate}", "/coppice/candidate.py"}.
using Placeholders = std::vector<std::pair<std::string, std::string>>;

// The program and its arguments, with the placeholders filled in.
std::vector<std::string> Expand(const v1::Command& command, const Placeholders& placeholders);

// The command as one line, for people.
std::string CommandText(const v1::Command& command);

// The file that the command gives a well-known interpreter to run, or nothing.
std::string ScriptOf(const v1::Command& command);

// The scripts of each part of the command, and the file that `make` or `npm` would read there.
std::set<std::string> FilesRunBy(const v1::Command& command);
bool Mentions(const v1::Command& command, const std::string& placeholder);

// Whether a worker runs it in a sandbox.
inline bool IsSandboxed(const v1::Stage& stage) {
  return stage.has_command() || stage.has_python();
}
// The part before the colon.
std::string FileOf(const v1::PythonFunction& python);
// Whether what the stage runs names that file.
bool Mentions(const v1::Stage& stage, const std::string& path);

}  // namespace coppice

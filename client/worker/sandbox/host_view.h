#pragma once

#include <map>
#include <set>
#include <string>

#include "base/files.h"

namespace coppice {

// The part of this machine that a sandbox sees, read-only: the system's programs and libraries, and
// the toolchains on the PATH, such as a venv, conda, pyenv or rustup. Never a home folder.
struct HostView {
  std::set<fs::path> paths;
  // The variables that those toolchains need. None is a secret.
  std::map<std::string, std::string> variables;

  static HostView OfThisMachine();
  // Adds a folder of programs, and what they need beside it.
  void AddToolchain(const fs::path& programs);
  // Adds the toolchains behind a program that may be a link into another one.
  void AddProgram(const fs::path& program);
};

}  // namespace coppice

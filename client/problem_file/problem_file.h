#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "client/problem_file/yaml_reader.h"

namespace coppice {

// What the command line puts before the file's own settings.
struct Overrides {
  std::string name;
  std::string model;
  std::string policy;
  std::optional<int64_t> candidates;
  std::optional<int64_t> seed;
  // Nothing will be generated, so the generators need not be fit to run.
  bool verify_only = false;
};

// Puts the file and line before an INVALID_PROBLEM error.
absl::Status Locate(const fs::path& file, const KeyLines& lines, const absl::Status& status);

// A valid problem, read from a folder's `problem.yaml`, with its defaults and files filled in.
struct ProblemFile {
  // `location` is the folder or the file. `skipped` are real paths to leave out of its files. Load
  // before opening a database in this process: it peeks into databases in the folder, and closing
  // one would drop SQLite's locks.
  static absl::StatusOr<ProblemFile> Load(const fs::path& location, const Overrides& overrides,
                                          std::vector<fs::path> skipped = {});

  // For the daemon's errors too.
  absl::Status Locate(const absl::Status& status) const {
    return coppice::Locate(file, lines, status);
  }

  v1::Problem problem;
  fs::path file;
  fs::path folder;
  KeyLines lines;
  // Further files of the problem, which the folder does not hold, by path.
  std::map<std::string, std::string> inline_files;
};

}  // namespace coppice

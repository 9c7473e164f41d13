#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/files.h"
#include "client/problem_file/yaml_reader.h"

namespace coppice {

// What the command line puts before the file's own settings.
struct Overrides {
  std::string name;
  std::string model;
  std::string recipe;
  std::string policy;
  std::optional<int64_t> candidates;
  std::optional<double> max_cost;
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

  // For a problem that a command has put together, whose files are in `folder`.
  static absl::StatusOr<ProblemFile> Make(v1::Problem problem, const fs::path& folder,
                                          const Overrides& overrides,
                                          const std::vector<fs::path>& skipped);

  // Where this machine has one of the problem's files.
  fs::path SourceOf(const std::string& path) const {
    return (repository_paths.contains(path) ? snapshot : folder) / path;
  }
  // Once all are listed, so that a folder past the limits is refused at once.
  absl::Status HashFiles();

  // For the daemon's errors too.
  absl::Status Locate(const absl::Status& status) const {
    return coppice::Locate(file, lines, status);
  }

  v1::Problem problem;
  fs::path file;
  fs::path folder;
  KeyLines lines;
  // For patches: the repository, the folder that holds the files taken from it, and their paths.
  fs::path repository;
  fs::path snapshot;
  std::set<std::string> repository_paths;
  std::shared_ptr<TempFolder> checkout;
  // Further files of the problem, which the folder does not hold, by path.
  std::map<std::string, std::string> inline_files;
};

}  // namespace coppice

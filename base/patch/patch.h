#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace coppice {

struct Hunk {
  struct Line {
    // ` `, `-` or `+`.
    char sign;
    // With its ending, if it has one.
    std::string text;
  };
  // How many lines of the old file come before it.
  int64_t lines_before = 0;
  std::vector<Line> lines;
};

struct FileChange {
  // The one is empty for a new file, and the other for a deleted one.
  std::string old_path;
  std::string new_path;
  // The two differ, and the old file stays.
  bool copied = false;
  std::optional<bool> executable;
  // For a binary file, a link or a submodule: what its header says of it.
  std::string opaque;
  std::vector<Hunk> hunks;

  const std::string& path() const { return new_path.empty() ? old_path : new_path; }
};

using Patch = std::vector<FileChange>;

// Reads a unified diff, with git's headers or without. Text around the files' parts is passed over,
// and a blank text is the empty patch. The error names the line.
absl::StatusOr<Patch> ParsePatch(absl::string_view text);
// As a diff's header has it: in quotes, if it must be.
std::string QuotePath(const std::string& path);

}  // namespace coppice

#pragma once

#include <map>
#include <optional>

#include "base/files.h"
#include "base/patch/patch.h"

namespace coppice {

struct FileState {
  std::string content;
  bool executable = false;

  friend bool operator==(const FileState&, const FileState&) = default;
};
// Nothing stands for a file that does not exist.
using MaybeFile = std::optional<FileState>;
using FileReader = absl::FunctionRef<absl::StatusOr<MaybeFile>(const std::string& path)>;
using PatchedFiles = std::map<std::string, MaybeFile>;

// What the patch makes of the files that it touches. A hunk may have moved, but its context must
// match exactly. INVALID_ARGUMENT when it does not apply.
absl::StatusOr<PatchedFiles> ApplyPatch(const Patch& patch, FileReader read);

// These are for a folder that untrusted code has had, and in which nothing runs now. A path that
// leaves it, or leads through a link or into `.git`, is INVALID_ARGUMENT.

absl::StatusOr<MaybeFile> ReadWithin(const fs::path& folder, const std::string& path);
absl::Status WriteWithin(const fs::path& folder, const std::string& path, const MaybeFile& file);
// Changes nothing unless all of it applies.
absl::Status ApplyWithin(const fs::path& folder, const Patch& patch);

}  // namespace coppice

#pragma once

#include "base/files.h"

namespace coppice {

// What a worker keeps on disk. Several workers may share one.
class StateFolder {
 public:
  // Clears away the scratch folders of workers that were killed, and blobs unused for a week.
  static absl::StatusOr<StateFolder> Open(const fs::path& root);
  // For a folder that no worker is using. It stays only if it holds undelivered results.
  static void RemoveAllButResults(const fs::path& root);

  const fs::path& root() const { return root_; }
  fs::path blobs() const { return root_ / "blobs"; }
  fs::path outbox() const { return root_ / "outbox"; }
  // This worker's own, removed when it ends.
  const fs::path& scratch() const { return scratch_.path(); }

 private:
  StateFolder(fs::path root, Fd lock, TempFolder scratch)
      : root_(std::move(root)), lock_(std::move(lock)), scratch_(std::move(scratch)) {}

  fs::path root_;
  Fd lock_;
  TempFolder scratch_;
};

// The user's, by the XDG convention.
fs::path DefaultStateFolder();

}  // namespace coppice

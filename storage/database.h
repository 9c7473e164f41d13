#pragma once

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "base/files.h"
#include "storage/journal.h"
#include "storage/reader.h"

namespace coppice::storage {

// One SQLite file: a single connection that writes and checkpoints, and a pool that reads.
class Database {
 public:
  // Creates or migrates the file, and keeps other writers out through `FILE.lock`. A file that is
  // newer, foreign or on a network file system is refused, unchanged.
  static absl::StatusOr<std::unique_ptr<Database>> OpenToWrite(const fs::path& path);
  // Safe beside a daemon that is writing.
  static absl::StatusOr<std::unique_ptr<Database>> OpenToRead(const fs::path& path);

  ~Database();

  // From any thread. `query` sees one committed moment.
  absl::Status Read(absl::FunctionRef<absl::Status(Reader&)> query);

  // From one thread at a time. Once it returns OK, all that `change` wrote survives a power cut.
  // After an error, the next call sees none of it.
  absl::Status Write(absl::FunctionRef<void()> change);
  // As `Write`, of a mebibyte that is deleted again. It tells whether the disk has room.
  absl::Status Probe();

  // From any thread. Writes one committed moment as a database file: all of it, or one problem.
  absl::Status CopyTo(const fs::path& target, const std::string& problem = "");

  // A folder beside the database, for files of its size. A writer clears it as it starts.
  absl::StatusOr<TempFolder> MakeScratch() const;

  // For use inside `Write`.
  Journal& journal() { return *journal_; }
  // The connection behind the journal, for tests that make it fail.
  Connection& writer() { return *writer_; }

 private:
  explicit Database(fs::path path) : path_(std::move(path)) {}
  fs::path scratch() const { return path_.string() + ".scratch"; }

  const fs::path path_;
  Fd lock_;
  std::unique_ptr<Connection> writer_;
  std::unique_ptr<Journal> journal_;

  // After the writer, so that they close first and it can fold the log into the file.
  absl::Mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace coppice::storage

#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/files.h"
#include "base/hash.h"
#include "coppice/v1/blob.pb.h"

namespace coppice {

// An empty file counts too, or there could be any number of them.
int64_t BytesOnDisk(const struct stat& about);

// A file of a problem, and where this machine has its bytes.
struct LocalFile {
  std::string path;
  fs::path source;
  int64_t size_bytes = 0;
  bool executable = false;
  // See `v1::File`.
  std::string link;
  bool fixed = false;

  static LocalFile Of(const v1::File& file, const fs::path& source) {
    return {file.path(), source, file.size_bytes(), file.executable(), file.link(), file.fixed()};
  }
};

struct LocalBundle {
  std::vector<LocalFile> files;
  std::vector<LocalFile> private_files;
};

// All 0 where nothing is.
struct FileStamp {
  uint64_t inode = 0;
  uint32_t mode = 0;
  // When its bytes and its inode last changed. Not for a folder, a point to mount on, or a
  // blanked file.
  int64_t write_nanos = 0;
  int64_t change_nanos = 0;

  bool operator==(const FileStamp&) const = default;
};

// The folders of one command, removed when it is done with. Nothing that the command does to them
// reaches the originals, or another cell.
class Cell {
 public:
  // `share_large` leaves large files uncopied, for a sandbox to mount read-only.
  static absl::StatusOr<Cell> Create(const fs::path& parent, bool share_large);

  // Writes through none of their links.
  absl::Status Add(const std::vector<LocalFile>& files);
  // As `Add`, for only those that are not copied.
  void Share(const std::vector<LocalFile>& files);
  // With those above it.
  absl::Status AddFolder(const fs::path& folder);
  // Takes the place of a file of that name. A cell that lasts must have it written for each
  // command.
  absl::Status Write(const std::string& name, absl::string_view content);
  // Leaves an empty file there. `Clear` spares it whatever it holds, since a new file costs far
  // more than an emptied one, so it must be blanked for each command.
  absl::Status Blank(const fs::path& path);

  // Copies a file that was to be shared, so that it can be changed.
  absl::Status Own(const std::string& path);

  // For a cell that outlasts a command. What it holds now stays from here on: the folders, and the
  // points that a sandbox has mounted on.
  void Fix();
  // Removes all else, but for what was added and is as it was, which the next `Add` then passes
  // over. False if any of what stays has been moved or changed.
  bool Clear();

  const fs::path& root() const { return folder_.path(); }
  // The working directory, with the problem's files.
  fs::path work() const { return root() / "work"; }
  // For results and outputs.
  fs::path io() const { return root() / "io"; }
  fs::path tmp() const { return root() / "tmp"; }
  // On the disk: what `Clear` spared, and what `Write` and `Blank` have made since, each once.
  // Unknown once the cell has added anything else.
  std::optional<int64_t> bytes() const { return bytes_; }
  const std::vector<LocalFile>& shared() const { return shared_; }

 private:
  struct Added {
    // Empty for a folder, and for what `Write` or `Blank` made.
    fs::path source;
    FileStamp stamp;

    bool IsIntact(const std::string& path, const struct stat& about) const;
  };

  Cell(TempFolder folder, bool share_large)
      : folder_(std::move(folder)), share_large_(share_large) {}

  bool Shares(const LocalFile& file) const;
  // What it spares of `added` goes to `added_`. False as soon as it cannot clear the folder.
  bool Sweep(const std::string& folder, const std::map<std::string, Added>& added,
             size_t& fixtures_found);

  TempFolder folder_;
  bool share_large_;
  std::vector<LocalFile> shared_;
  std::set<fs::path> links_;
  std::map<std::string, FileStamp> fixtures_;
  // Only since `Fix`.
  std::map<std::string, Added> added_;
  std::optional<int64_t> bytes_;
};

}  // namespace coppice

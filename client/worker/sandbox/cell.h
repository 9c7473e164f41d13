#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <map>
#include <set>
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/files.h"
#include "base/hash.h"
#include "coppice/v1/blob.pb.h"

namespace coppice {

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
  // Takes the place of a file of that name.
  absl::Status Write(const std::string& name, absl::string_view content);

  // Copies a file that was to be shared, so that it can be changed.
  absl::Status Own(const std::string& path);

  // For a cell that outlasts a command. What it holds now stays from here on: the folders, and the
  // points that a sandbox has mounted on.
  void Fix();
  // Removes all else. False if any of that has been moved or changed.
  bool Clear();

  const fs::path& root() const { return folder_.path(); }
  // The working directory, with the problem's files.
  fs::path work() const { return root() / "work"; }
  // For results and outputs.
  fs::path io() const { return root() / "io"; }
  fs::path tmp() const { return root() / "tmp"; }
  const std::vector<LocalFile>& shared() const { return shared_; }

 private:
  Cell(TempFolder folder, bool share_large)
      : folder_(std::move(folder)), share_large_(share_large) {}

  bool Shares(const LocalFile& file) const;
  // Returns how many fixtures it found as they were.
  size_t Sweep(const fs::path& folder);

  TempFolder folder_;
  bool share_large_;
  std::vector<LocalFile> shared_;
  std::set<fs::path> links_;
  // The inode and the mode of each.
  std::map<fs::path, std::pair<uint64_t, uint32_t>> fixtures_;
};

}  // namespace coppice

#include "client/worker/sandbox/cell.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "base/limits.h"

namespace coppice {
namespace {

// About where a copy gets slower than a mount. It also keeps the mounts of the largest bundle
// within bubblewrap's limit on arguments.
constexpr int64_t kLargeFileBytes = kMiB;

absl::Status Copy(const LocalFile& file, const fs::path& target) {
  ASSIGN_OR_RETURN(const Fd from, Open(file.source, O_RDONLY));
  ASSIGN_OR_RETURN(const Fd to,
                   Open(target, O_WRONLY | O_CREAT | O_EXCL, file.executable ? 0755 : 0644));
  // A file system that can shares the blocks.
  if (ioctl(to.get(), FICLONE, from.get()) == 0) return absl::OkStatus();
  return ReadChunks(from, [&](absl::string_view chunk) { return WriteAll(to, chunk); });
}

struct stat About(const std::string& path) {
  struct stat about {};
  lstat(path.c_str(), &about);
  return about;
}

FileStamp StampOf(const struct stat& about, bool with_times = false) {
  const auto nanos = [&](const timespec& time) {
    return with_times ? absl::ToUnixNanos(absl::TimeFromTimespec(time)) : 0;
  };
  return {about.st_ino, about.st_mode, nanos(about.st_mtim), nanos(about.st_ctim)};
}

}  // namespace

int64_t BytesOnDisk(const struct stat& about) {
  return std::max<int64_t>(about.st_blocks * 512, 4 * kKiB);
}

// The times alone would miss a write within the clock's tick, or through a map of a tmpfs file.
bool Cell::Added::IsIntact(const std::string& path, const struct stat& about) const {
  if (StampOf(about, stamp.change_nanos != 0) != stamp) return false;
  if (source.empty()) return true;
  const auto bytes = ReadFile(path, kLargeFileBytes);
  return bytes.ok() && bytes == ReadFile(source, kLargeFileBytes);
}

absl::StatusOr<Cell> Cell::Create(const fs::path& parent, bool share_large) {
  ASSIGN_OR_RETURN(TempFolder folder, TempFolder::Create(parent));
  Cell cell(std::move(folder), share_large);
  for (const fs::path& part : {cell.work(), cell.io(), cell.tmp()})
    RETURN_IF_ERROR(MakeFolders(part));
  return cell;
}

absl::Status Cell::Add(const std::vector<LocalFile>& files) {
  for (const LocalFile& file : files) {
    const fs::path target = work() / file.path;
    for (fs::path above = target; !links_.empty() && above != work(); above = above.parent_path()) {
      if (links_.contains(above))
        return absl::FailedPreconditionError("the bundle's `" + file.path + "` lies behind a link");
    }
    if (target.parent_path() != work()) RETURN_IF_ERROR(AddFolder(target.parent_path()));
    if (!file.link.empty()) {
      if (symlink(file.link.c_str(), target.c_str()) != 0) return SystemError(target.string());
      links_.insert(target);
      bytes_.reset();
    } else if (Shares(file)) {
      shared_.push_back(file);
    } else if (!added_.contains(target)) {
      RETURN_IF_ERROR(Copy(file, target));
      bytes_.reset();
      if (!fixtures_.empty() && file.size_bytes <= kLargeFileBytes)
        added_[target] = {file.source, StampOf(About(target), true)};
    }
  }
  return absl::OkStatus();
}

absl::Status Cell::AddFolder(const fs::path& folder) {
  if (added_.contains(folder)) return absl::OkStatus();
  RETURN_IF_ERROR(MakeFolders(folder));
  bytes_.reset();
  for (fs::path made = folder; !fixtures_.empty() && !fixtures_.contains(made);
       made = made.parent_path())
    added_[made] = {.stamp = StampOf(About(made))};
  return absl::OkStatus();
}

bool Cell::Shares(const LocalFile& file) const {
  return share_large_ && file.size_bytes > kLargeFileBytes;
}

void Cell::Share(const std::vector<LocalFile>& files) {
  std::ranges::copy_if(files, std::back_inserter(shared_), std::bind_front(&Cell::Shares, this));
}

absl::Status Cell::Write(const std::string& name, absl::string_view content) {
  std::erase_if(shared_, [&](const LocalFile& file) { return file.path == name; });
  const fs::path path = work() / name;
  // Not O_TRUNC, after which ext4 sends the file to the disk as it is closed.
  ASSIGN_OR_RETURN(const Fd file, Open(path, O_WRONLY | O_CREAT, 0755));
  RETURN_IF_ERROR(WriteAll(file, content));
  if (ftruncate(file.get(), std::ssize(content)) != 0) return SystemError(path.string());
  if (fixtures_.empty()) return absl::OkStatus();
  const struct stat about = About(path);
  added_[path] = {.stamp = StampOf(about, true)};
  if (bytes_) *bytes_ += BytesOnDisk(about);
  return absl::OkStatus();
}

absl::Status Cell::Blank(const fs::path& path) {
  RETURN_IF_ERROR(Open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW).status());
  const struct stat about = About(path);
  added_[path] = {.stamp = StampOf(about)};
  if (bytes_) *bytes_ += BytesOnDisk(about);
  return absl::OkStatus();
}

void Cell::Fix() {
  std::error_code error;
  for (const auto& entry : fs::recursive_directory_iterator(root(), error))
    fixtures_[entry.path()] = StampOf(About(entry.path()));
}

bool Cell::Clear() {
  shared_.clear();
  links_.clear();
  bytes_ = 0;
  size_t fixtures_found = 0;
  return Sweep(root(), std::exchange(added_, {}), fixtures_found) &&
         fixtures_found == fixtures_.size();
}

// By plain strings, since parsing each into an `fs::path` takes longer than the system calls do.
bool Cell::Sweep(const std::string& folder, const std::map<std::string, Added>& added,
                 size_t& fixtures_found) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (listing == nullptr) return false;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing.
  while (const dirent* entry = readdir(listing.get())) {
    const absl::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    const std::string path = absl::StrCat(folder, "/", name);
    const struct stat about = About(path);
    if (const auto fixture = fixtures_.find(path); fixture != fixtures_.end()) {
      if (StampOf(about) != fixture->second) return false;
      ++fixtures_found;
    } else if (const auto own = added.find(path);
               own != added.end() && own->second.IsIntact(path, about)) {
      added_.insert(*own);
      // It is counted as it is written again.
      if (S_ISREG(about.st_mode) && own->second.source.empty()) continue;
    } else {
      RemoveTree(path);
      if (About(path).st_ino != 0) return false;
      continue;
    }
    bytes_ = bytes_.value_or(0) + BytesOnDisk(about);
    if (S_ISDIR(about.st_mode) && !Sweep(path, added, fixtures_found)) return false;
  }
  return true;
}

absl::Status Cell::Own(const std::string& path) {
  const auto found = std::ranges::find(shared_, path, &LocalFile::path);
  if (found == shared_.end()) return absl::OkStatus();
  RETURN_IF_ERROR(Copy(*found, work() / path));
  shared_.erase(found);
  bytes_.reset();
  return absl::OkStatus();
}

}  // namespace coppice

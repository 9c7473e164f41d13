#include "client/worker/sandbox/cell.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include <sys/stat.h>
#include <functional>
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

std::pair<uint64_t, uint32_t> IdentityOf(const fs::path& path) {
  struct stat about {};
  lstat(path.c_str(), &about);
  return {about.st_ino, about.st_mode};
}

}  // namespace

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
    if (target.parent_path() != work()) RETURN_IF_ERROR(MakeFolders(target.parent_path()));
    if (!file.link.empty()) {
      if (symlink(file.link.c_str(), target.c_str()) != 0) return SystemError(target.string());
      links_.insert(target);
    } else if (Shares(file)) {
      shared_.push_back(file);
    } else {
      RETURN_IF_ERROR(Copy(file, target));
    }
  }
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
  ASSIGN_OR_RETURN(const Fd file, Open(work() / name, O_WRONLY | O_CREAT | O_TRUNC, 0755));
  return WriteAll(file, content);
}

void Cell::Fix() {
  std::error_code error;
  for (const auto& entry : fs::recursive_directory_iterator(root(), error))
    fixtures_[entry.path()] = IdentityOf(entry.path());
}

bool Cell::Clear() {
  shared_.clear();
  links_.clear();
  return Sweep(root()) == fixtures_.size();
}

size_t Cell::Sweep(const fs::path& folder) {
  size_t found = 0;
  std::error_code error;
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(folder, error), {})) {
    if (const auto fixture = fixtures_.find(path); fixture == fixtures_.end()) {
      RemoveTree(path);
      if (IdentityOf(path).first != 0) return 0;
    } else if (fixture->second == IdentityOf(path)) {
      found += 1 + (S_ISDIR(fixture->second.second) ? Sweep(path) : 0);
    }
  }
  return found;
}

absl::Status Cell::Own(const std::string& path) {
  const auto found = std::ranges::find(shared_, path, &LocalFile::path);
  if (found == shared_.end()) return absl::OkStatus();
  RETURN_IF_ERROR(Copy(*found, work() / path));
  shared_.erase(found);
  return absl::OkStatus();
}

}  // namespace coppice

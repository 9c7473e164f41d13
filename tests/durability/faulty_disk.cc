#include "tests/durability/faulty_disk.h"

#include <algorithm>

#include "base/files.h"
#include "base/limits.h"

namespace coppice::durability {
namespace {

constexpr size_t kSectorBytes = 512;

FaultyDisk* disk = nullptr;

}  // namespace

FaultyDisk::FaultyDisk() : real_(sqlite3_vfs_find(nullptr)), vfs_(*real_) {
  disk = this;
  vfs_.zName = "faulty";
  vfs_.xOpen = OnOpen;
  vfs_.xDelete = OnDelete;
  sqlite3_vfs_register(&vfs_, 1);
}

FaultyDisk::~FaultyDisk() {
  sqlite3_vfs_unregister(&vfs_);
  sqlite3_vfs_register(real_, 1);
  disk = nullptr;
}

void FaultyDisk::Arm(int64_t nth, Fault fault) {
  const std::lock_guard lock(mutex_);
  countdown_ = nth;
  fault_ = fault;
}

void FaultyDisk::Halt() {
  const std::lock_guard lock(mutex_);
  halted_ = true;
}

bool FaultyDisk::halted() {
  const std::lock_guard lock(mutex_);
  return halted_;
}

bool FaultyDisk::armed() {
  const std::lock_guard lock(mutex_);
  return countdown_ > 0;
}

void FaultyDisk::SetCapacity(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  capacity_ = bytes;
}

int64_t FaultyDisk::used() {
  const std::lock_guard lock(mutex_);
  int64_t bytes = 0;
  for (const auto& [path, file] : files_) bytes += file.size;
  return bytes;
}

void FaultyDisk::Revive() {
  const std::lock_guard lock(mutex_);
  halted_ = false;
}

void FaultyDisk::CutPower(std::mt19937_64& random) {
  const std::lock_guard lock(mutex_);
  // Now and then nearly all is lost, or nearly all is kept.
  const uint64_t kept_in_eight = random() % 9;
  for (auto& [path, file] : files_) {
    for (Write& write : std::exchange(file.unsynced, {})) {
      if (random() % 8 >= kept_in_eight) continue;
      if (write.data.size() > kSectorBytes && random() % 16 == 0)
        write.data.resize(kSectorBytes * (1 + random() % (write.data.size() / kSectorBytes)) -
                          write.offset % kSectorBytes);
      Apply(write, file.synced);
    }
    file.size = std::ssize(file.synced);
    WriteFile(path, file.synced).IgnoreError();
    fs::remove(path + "-shm");
  }
  halted_ = false;
}

void FaultyDisk::Apply(const Write& write, std::string& content) {
  if (write.data.empty()) return content.resize(write.offset);
  content.resize(std::max(content.size(), write.offset + write.data.size()));
  content.replace(write.offset, write.data.size(), write.data);
}

bool FaultyDisk::Fails() {
  if (calm_ > 0) return false;
  if (halted_) return true;
  if (countdown_ == 0 || --countdown_ > 0) return false;
  halted_ = fault_ == Fault::kHalt;
  return true;
}

int FaultyDisk::OnOpen(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags,
                       int* got) {
  const std::lock_guard lock(disk->mutex_);
  const int code = disk->real_->xOpen(disk->real_, name, file, flags, got);
  // A temporary file has no name, and need not last.
  if (code != SQLITE_OK || name == nullptr) return code;
  if (const auto [known, added] = disk->files_.try_emplace(name); added) {
    // Not through a descriptor of the database, whose closing would drop SQLite's locks.
    sqlite3_int64 size = 0;
    file->pMethods->xFileSize(file, &size);
    known->second = {.synced = std::string(size, '\0'), .size = size};
    for (int64_t at = 0; at < size; at += kKiB)
      file->pMethods->xRead(file, &known->second.synced[at],
                            static_cast<int>(std::min<int64_t>(kKiB, size - at)), at);
  }
  Handle& handle = disk->handles_[file] = {name, file->pMethods, *file->pMethods};
  handle.methods.xClose = OnClose;
  handle.methods.xRead = OnRead;
  handle.methods.xWrite = OnWrite;
  handle.methods.xTruncate = OnTruncate;
  handle.methods.xSync = OnSync;
  file->pMethods = &handle.methods;
  return code;
}

int FaultyDisk::OnDelete(sqlite3_vfs* /*vfs*/, const char* name, int /*sync_folder*/) {
  const std::lock_guard lock(disk->mutex_);
  if (disk->Fails()) return SQLITE_IOERR_DELETE;
  disk->files_.erase(name);
  return disk->real_->xDelete(disk->real_, name, 0);
}

int FaultyDisk::OnClose(sqlite3_file* file) {
  const std::lock_guard lock(disk->mutex_);
  file->pMethods = disk->handles_.at(file).real;
  disk->handles_.erase(file);
  return file->pMethods->xClose(file);
}

int FaultyDisk::OnRead(sqlite3_file* file, void* data, int size, sqlite3_int64 offset) {
  const std::lock_guard lock(disk->mutex_);
  return disk->Fails() ? SQLITE_IOERR_READ
                       : disk->handles_.at(file).real->xRead(file, data, size, offset);
}

int FaultyDisk::OnWrite(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  const std::lock_guard lock(disk->mutex_);
  if (disk->Fails()) return SQLITE_IOERR_WRITE;
  const Handle& handle = disk->handles_.at(file);
  File& known = disk->files_[handle.path];
  const int64_t growth = offset + size - known.size;
  if (growth > 0 && growth > disk->capacity_ - disk->used()) return SQLITE_FULL;
  known.size += std::max<int64_t>(growth, 0);
  known.unsynced.push_back({offset, std::string(static_cast<const char*>(data), size)});
  return handle.real->xWrite(file, data, size, offset);
}

int FaultyDisk::OnTruncate(sqlite3_file* file, sqlite3_int64 size) {
  const std::lock_guard lock(disk->mutex_);
  if (disk->Fails()) return SQLITE_IOERR_TRUNCATE;
  const Handle& handle = disk->handles_.at(file);
  File& known = disk->files_[handle.path];
  known.size = size;
  known.unsynced.push_back({size, ""});
  return handle.real->xTruncate(file, size);
}

// The real disk is not asked, since no real power is cut.
int FaultyDisk::OnSync(sqlite3_file* file, int /*flags*/) {
  const std::lock_guard lock(disk->mutex_);
  if (disk->Fails()) return SQLITE_IOERR_FSYNC;
  File& known = disk->files_[disk->handles_.at(file).path];
  for (const Write& write : std::exchange(known.unsynced, {})) Apply(write, known.synced);
  return SQLITE_OK;
}

}  // namespace coppice::durability

#include "base/files.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"

namespace coppice {
namespace {

absl::Status About(const fs::path& path, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(path.string(), ": ", status.message())};
}

}  // namespace

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

absl::StatusOr<Fd> Open(const fs::path& path, int flags, int mode) {
  Fd file(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) return SystemError(path.string());
  return file;
}

absl::StatusOr<Fd> OpenPlainFile(const fs::path& path) {
  Fd file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file && errno == ENOENT) return absl::NotFoundError("does not exist");
  struct stat about {};
  if (!file || fstat(file.get(), &about) != 0 || !S_ISREG(about.st_mode)) {
    return absl::FailedPreconditionError("is not a plain, readable file");
  }
  return file;
}

absl::StatusOr<Fd> LockFile(const fs::path& path) {
  ASSIGN_OR_RETURN(Fd file, Open(path, O_RDWR | O_CREAT));
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno == EWOULDBLOCK) return absl::AlreadyExistsError(path.string() + " is locked");
  return SystemError(path.string());
}

absl::Status ReadChunks(const Fd& file, absl::FunctionRef<absl::Status(absl::string_view)> take) {
  const auto buffer = std::make_unique_for_overwrite<std::array<char, kChunkBytes>>();
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), buffer->data(), buffer->size()));
    if (count < 0) return SystemError("cannot be read");
    if (count == 0) return absl::OkStatus();
    RETURN_IF_ERROR(take({buffer->data(), static_cast<size_t>(count)}));
  }
}

absl::StatusOr<std::string> ReadAll(const Fd& file, int64_t max_bytes) {
  std::string bytes;
  RETURN_IF_ERROR(ReadChunks(file, [&](absl::string_view chunk) {
    bytes.append(chunk.data(), chunk.size());
    if (std::ssize(bytes) <= max_bytes) return absl::OkStatus();
    return absl::OutOfRangeError("is larger than the limit of " + FormatSize(max_bytes));
  }));
  return bytes;
}

absl::StatusOr<std::string> ReadFile(const fs::path& path, int64_t max_bytes) {
  ASSIGN_OR_RETURN(const Fd file, Open(path, O_RDONLY));
  auto bytes = ReadAll(file, max_bytes);
  RETURN_IF_ERROR(About(path, bytes.status()));
  return bytes;
}

absl::StatusOr<std::string> ReadTextFile(const fs::path& path, int64_t max_bytes) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, max_bytes));
  if (!IsUtf8(bytes) || bytes.find('\0') != std::string::npos) {
    return About(path, absl::InvalidArgumentError("is not UTF-8 text; save it as UTF-8"));
  }
  return std::string(WithoutByteOrderMark(bytes));
}

absl::Status WriteAll(const Fd& file, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file.get(), bytes.data(), bytes.size()));
    if (count < 0) return SystemError("cannot be written");
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status WriteFile(const fs::path& path, absl::string_view bytes) {
  ASSIGN_OR_RETURN(const Fd file, Open(path, O_WRONLY | O_CREAT | O_TRUNC));
  return About(path, WriteAll(file, bytes));
}

absl::Status ReplaceFile(const fs::path& path, absl::string_view bytes) {
  return ReplaceFileBy(path, 0666, [&](const Fd& file, const fs::path&) {
    return About(path, WriteAll(file, bytes));
  });
}

absl::Status ReplaceFileBy(const fs::path& path, int mode,
                           absl::FunctionRef<absl::Status(const Fd&, const fs::path&)> fill) {
  const fs::path draft = absl::StrCat(path.string(), ".", RandomId().substr(0, 8), ".tmp");
  ASSIGN_OR_RETURN(const Fd file, Open(draft, O_WRONLY | O_CREAT | O_EXCL, mode));
  const absl::Cleanup discard = [&] { unlink(draft.c_str()); };
  RETURN_IF_ERROR(fill(file, draft));
  if (fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0)
    return SystemError(path.string());
  ASSIGN_OR_RETURN(const Fd folder, Open(RealPath(path).parent_path(), O_RDONLY | O_DIRECTORY));
  return fsync(folder.get()) == 0 ? absl::OkStatus() : SystemError(path.string());
}

absl::Status MakeFolders(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) return absl::OkStatus();
  return {absl::ErrnoToStatusCode(error.value()),
          absl::StrCat("cannot create the folder ", path.string(), ": ", error.message())};
}

void RemoveTree(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  std::string name = path.string();
  const std::array<char*, 2> roots = {name.data(), nullptr};
  FTS* walk = fts_open(roots.data(), FTS_PHYSICAL | FTS_NOCHDIR, nullptr);
  if (walk == nullptr) return;
  while (const FTSENT* entry = fts_read(walk)) {
    if (entry->fts_info == FTS_D) chmod(entry->fts_accpath, S_IRWXU);
  }
  fts_close(walk);
  fs::remove_all(path, error);
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

fs::path RealPath(const fs::path& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  fs::path real = fs::weakly_canonical(absolute, error);
  if (error) real = absolute.lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

absl::StatusOr<TempFolder> TempFolder::Create(const fs::path& parent) {
  std::error_code error;
  const fs::path place = parent.empty() ? fs::temp_directory_path(error) : parent;
  if (error) return absl::FailedPreconditionError("no temporary folder: " + error.message());
  std::string name = (place / "coppice-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr)
    return SystemError("cannot create a folder in " + place.string());
  return TempFolder(name);
}

TempFolder::~TempFolder() {
  if (!path_.empty()) RemoveTree(path_);
}

std::string Environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

}  // namespace coppice

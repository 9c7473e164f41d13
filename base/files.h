#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace coppice {

namespace fs = std::filesystem;

inline constexpr int kOwnerOnly = 0600;

// Owns a file descriptor.
class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// Opens with `flags`, closed on exec. A file that this creates gets `mode`.
absl::StatusOr<Fd> Open(const fs::path& path, int flags, int mode = 0666);
// Opens a file that untrusted code made. Refuses links, pipes, folders and devices.
absl::StatusOr<Fd> OpenPlainFile(const fs::path& path);
// Holds the lock until the descriptor closes. ALREADY_EXISTS when someone else has it.
absl::StatusOr<Fd> LockFile(const fs::path& path);

// Hands over the rest of the file, in chunks of at most `kChunkBytes`.
absl::Status ReadChunks(const Fd& file, absl::FunctionRef<absl::Status(absl::string_view)> take);
// OUT_OF_RANGE for a file above `max_bytes`.
absl::StatusOr<std::string> ReadAll(const Fd& file, int64_t max_bytes);
absl::StatusOr<std::string> ReadFile(const fs::path& path, int64_t max_bytes);
// Also refuses what is not UTF-8, and drops a byte order mark.
absl::StatusOr<std::string> ReadTextFile(const fs::path& path, int64_t max_bytes);

absl::Status WriteAll(const Fd& file, absl::string_view bytes);
absl::Status WriteFile(const fs::path& path, absl::string_view bytes);
// After a crash the file is the old one or the new one, whole.
absl::Status ReplaceFile(const fs::path& path, absl::string_view bytes);
// The same, where `fill` writes the draft: a new, empty file with that mode.
absl::Status ReplaceFileBy(const fs::path& path, int mode,
                           absl::FunctionRef<absl::Status(const Fd&, const fs::path&)> fill);

absl::Status MakeFolders(const fs::path& path);
// Follows no link, and gets past permissions that untrusted code took away.
void RemoveTree(const fs::path& path);
// Whether `path` is `folder` or lies below it, going by their names alone.
bool IsWithin(const fs::path& path, const fs::path& folder);
// Absolute, with links followed as far as the path exists.
fs::path RealPath(const fs::path& path);

// A new folder for its owner alone, removed with all that it holds.
class TempFolder {
 public:
  // An empty `parent` stands for the system's.
  static absl::StatusOr<TempFolder> Create(const fs::path& parent = {});
  TempFolder(TempFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  TempFolder& operator=(TempFolder&& other) noexcept {
    std::swap(path_, other.path_);
    return *this;
  }
  ~TempFolder();

  const fs::path& path() const { return path_; }

 private:
  explicit TempFolder(fs::path path) : path_(std::move(path)) {}

  fs::path path_;
};

// The variable's value, or nothing.
std::string Environment(const std::string& name);

}  // namespace coppice

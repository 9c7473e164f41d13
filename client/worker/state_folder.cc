#include "client/worker/state_folder.h"

#include <chrono>

#include "base/errors.h"

namespace coppice {
namespace {

constexpr char kLockName[] = "lock";

bool IsOlderThan(const fs::path& path, std::chrono::seconds age) {
  std::error_code error;
  const auto time = fs::last_write_time(path, error);
  return !error && fs::file_time_type::clock::now() - time > age;
}

}  // namespace

absl::StatusOr<StateFolder> StateFolder::Open(const fs::path& root) {
  const fs::path real = RealPath(root);
  std::error_code error;
  for (const char* part : {"blobs", "outbox", "scratch"}) {
    RETURN_IF_ERROR(MakeFolders(real / part));
    // They hold stages' private files, and lease tokens.
    fs::permissions(real / part, fs::perms::owner_all, error);
  }
  for (const auto& blob : fs::directory_iterator(real / "blobs", error)) {
    if (IsOlderThan(blob, std::chrono::weeks(1))) RemoveTree(blob);
  }
  for (const auto& scratch : fs::directory_iterator(real / "scratch", error)) {
    // A new one may be a worker's that is just about to lock it.
    if (IsOlderThan(scratch, std::chrono::seconds(10)) && LockFile(scratch.path() / kLockName).ok())
      RemoveTree(scratch);
  }
  ASSIGN_OR_RETURN(TempFolder scratch, TempFolder::Create(real / "scratch"));
  ASSIGN_OR_RETURN(Fd lock, LockFile(scratch.path() / kLockName));
  return StateFolder(real, std::move(lock), std::move(scratch));
}

void StateFolder::RemoveAllButResults(const fs::path& root) {
  RemoveTree(root / "blobs");
  RemoveTree(root / "scratch");
  // Each of these fails on a folder that is not empty.
  std::error_code error;
  for (const auto& outbox : fs::directory_iterator(root / "outbox", error))
    fs::remove(outbox, error);
  fs::remove(root / "outbox", error);
  fs::remove(root, error);
}

fs::path DefaultStateFolder() {
  const std::string state = Environment("XDG_STATE_HOME");
  return (state.empty() ? fs::path(Environment("HOME")) / ".local/state" : fs::path(state)) /
         "coppice";
}

}  // namespace coppice

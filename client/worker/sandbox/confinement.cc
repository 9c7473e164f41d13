#include "client/worker/sandbox/confinement.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "client/worker/sandbox/system_calls.h"

namespace coppice {
namespace {

// Newer than the headers of Debian 12.
constexpr uint64_t kTruncate = 1 << 14;
constexpr uint64_t kScopeSocketsAndSignals = 3;
struct Ruleset {
  uint64_t files;
  uint64_t ports;
  uint64_t scopes;
};

constexpr uint64_t kFirstRights = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;
constexpr uint64_t kRead =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t kOfFiles = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                              LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;
// Semaphores live in /dev/shm. Others' names there are not shown.
constexpr uint64_t kSharedMemory = (kOfFiles & ~LANDLOCK_ACCESS_FS_EXECUTE) |
                                   LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_REMOVE_FILE;

// Passes over a path that is missing.
absl::Status Allow(const Fd& rules, const std::string& path, uint64_t rights) {
  const Fd target(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat about {};
  if (!target || fstat(target.get(), &about) != 0) return absl::OkStatus();
  const landlock_path_beneath_attr rule = {S_ISDIR(about.st_mode) ? rights : rights & kOfFiles,
                                           target.get()};
  return syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0
             ? absl::OkStatus()
             : SystemError("Landlock cannot allow " + path);
}

absl::Status RestrictFiles(const Confinement& confinement) {
  const int version = LandlockVersion();
  const uint64_t all =
      kFirstRights | (version >= 2 ? LANDLOCK_ACCESS_FS_REFER : 0) | (version >= 3 ? kTruncate : 0);
  const Ruleset handled = {all, 0, version >= kLandlockWithSignals ? kScopeSocketsAndSignals : 0};
  const Fd rules(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0)));
  if (!rules) return SystemError("Landlock");
  absl::Status status = Allow(rules, "/dev/shm", all & kSharedMemory);
  status.Update(Allow(rules, "/proc", kRead));
  for (const char* device : {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"})
    status.Update(Allow(rules, device, all));
  for (const auto& [paths, rights] : {std::pair(&confinement.readable, kRead),
                                      {&confinement.listable, LANDLOCK_ACCESS_FS_READ_DIR},
                                      {&confinement.writable, all}}) {
    for (const std::string& path : *paths) status.Update(Allow(rules, path, rights));
  }
  RETURN_IF_ERROR(status);
  return syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0 ? absl::OkStatus()
                                                                  : SystemError("Landlock");
}

// With no new privileges, not even root gets them back by starting a program.
absl::Status DropCapabilities() {
  __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  const std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                 syscall(SYS_capset, &header, none.data()) == 0
             ? absl::OkStatus()
             : SystemError("cannot drop privileges");
}

constexpr std::array kLists = {&Confinement::readable, &Confinement::listable,
                               &Confinement::writable, &Confinement::environment};

}  // namespace

int LandlockVersion() {
  return std::max(0, static_cast<int>(syscall(SYS_landlock_create_ruleset, nullptr, 0,
                                              LANDLOCK_CREATE_RULESET_VERSION)));
}

// A rule covers all below its folder, so one that holds something hidden is allowed piece by piece.
void Confinement::Show(const fs::path& path, const std::vector<fs::path>& hidden) {
  if (std::ranges::count(hidden, path) > 0) return;
  if (std::ranges::none_of(hidden, [&](const fs::path& each) { return IsWithin(each, path); })) {
    readable.push_back(path);
    return;
  }
  listable.push_back(path);
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(path, error)) {
    if (!entry.is_symlink(error)) Show(entry.path(), hidden);
  }
}

// Words that end in NUL: the network, the directory, and each item behind its list's number.
std::string Confinement::Serialize() const {
  const std::string end(1, '\0');
  std::string text = absl::StrCat(network ? "network" : "", end, directory, end);
  for (size_t list = 0; list < kLists.size(); ++list) {
    for (const std::string& item : this->*kLists[list])
      absl::StrAppend(&text, list, item.c_str(), end);
  }
  return text;
}

Confinement Confinement::Parse(absl::string_view text) {
  const std::vector<std::string> words = absl::StrSplit(text, absl::ByChar('\0'));
  Confinement parsed = {.network = !words.at(0).empty(), .directory = words.at(1)};
  for (size_t i = 2; i + 1 < words.size(); ++i)
    (parsed.*kLists.at(words[i][0] - '0')).push_back(words[i].substr(1));
  return parsed;
}

absl::Status Confinement::Impose() const {
  if (chdir(directory.c_str()) != 0) return SystemError(directory);
  clearenv();
  for (const std::string& variable : environment) putenv(const_cast<char*>(variable.c_str()));
  RETURN_IF_ERROR(DropCapabilities());
  RETURN_IF_ERROR(RestrictFiles(*this));
  return RestrictSystemCalls(network);
}

}  // namespace coppice

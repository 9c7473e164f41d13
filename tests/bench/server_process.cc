#include "tests/bench/server_process.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/limits.h"
#include "tests/bench/must.h"

namespace coppice::bench {

ServerProcess::ServerProcess(const fs::path& binary, const fs::path& database) {
  const std::string log = database.string() + ".log";
  const std::array<const char*, 9> argv = {binary.c_str(),   "serve",       "--db",
                                           database.c_str(), "--listen",    "127.0.0.1:0",
                                           "--http",         "127.0.0.1:0", nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  const int error =
      posix_spawn(&pid_, argv[0], &actions, nullptr, const_cast<char**>(argv.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), binary);
  std::string said;
  while (!RE2::PartialMatch(said, R"(\.db on (\S+)\n)", &address_)) {
    absl::SleepFor(absl::Milliseconds(5));
    const bool ended = waitpid(pid_, nullptr, WNOHANG) != 0;
    said = Must(ReadFile(log, kMiB));
    if (ended) throw std::runtime_error(said);
  }
  RE2::PartialMatch(said, R"(HTTP on (\S+)\n)", &http_address_);
}

ServerProcess::~ServerProcess() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

double ServerProcess::PeakMegabytes() const {
  double kibibytes = 0;
  RE2::PartialMatch(Must(ReadFile(absl::StrCat("/proc/", pid_, "/status"), kMiB)),
                    R"(VmHWM:\s*(\d+))", &kibibytes);
  return kibibytes * kKiB / 1e6;
}

absl::Duration ServerProcess::CpuTime() const {
  clockid_t clock = 0;
  timespec time{};
  clock_getcpuclockid(pid_, &clock);
  clock_gettime(clock, &time);
  return absl::DurationFromTimespec(time);
}

}  // namespace coppice::bench

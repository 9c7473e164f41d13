#include "client/worker/sandbox/process.h"

#include <poll.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <limits>
#include <optional>

#include <fcntl.h>
#include <sys/socket.h>
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/times.h"
#include "client/worker/sandbox/cell.h"
#include "client/worker/sandbox/process_tree.h"
#include "client/worker/sandbox/spawn.h"

namespace coppice {
namespace {

using Ending = ProcessOutcome::Ending;

// How often memory and processes are counted. There are no cgroups to lean on.
constexpr absl::Duration kTick = absl::Milliseconds(20);
constexpr absl::Duration kDiskTick = absl::Milliseconds(500);

// Keeps the head and the tail of a stream.
class Capture {
 public:
  Capture(Fd fd, size_t bytes_kept) : fd_(std::move(fd)), half_(bytes_kept / 2) {}

  int fd() const { return fd_.get(); }
  bool open() const { return static_cast<bool>(fd_); }
  int64_t bytes() const { return bytes_; }

  void Read() {
    std::array<char, 64 * kKiB> buffer;
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd(), buffer.data(), buffer.size()));
    if (count <= 0) {
      fd_ = Fd();
      return;
    }
    bytes_ += count;
    kept_.append(buffer.data(), count);
    if (kept_.size() > 2 * half_) kept_.erase(half_, kept_.size() - 2 * half_);
  }

  std::string Text() const {
    const int64_t lost = bytes_ - std::ssize(kept_);
    if (lost == 0) return ToUtf8(kept_);
    return ToUtf8(absl::StrCat(kept_.substr(0, half_), "\n[", lost, " bytes left out]\n",
                               kept_.substr(half_)));
  }

 private:
  Fd fd_;
  size_t half_;
  std::string kept_;
  int64_t bytes_ = 0;
};

// Stops counting above `enough`.
int64_t DiskUse(const fs::path& folder, int64_t enough) {
  int64_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                              error);
       !error && entry != fs::recursive_directory_iterator() && bytes <= enough;
       entry.increment(error)) {
    struct stat about {};
    if (lstat(entry->path().c_str(), &about) == 0) bytes += BytesOnDisk(about);
  }
  return bytes;
}

// Whatever forks past the first sweep dies with the supervisor.
void Kill(pid_t supervisor) {
  for (const pid_t process : Descendants(supervisor)) kill(process, SIGKILL);
  kill(supervisor, SIGTERM);
  kill(supervisor, SIGCONT);
  // But for a child that bubblewrap has only just made, which would wait for it for ever. Until
  // the supervisor is reaped, its group's number is no one else's.
  siginfo_t ended{};
  TEMP_FAILURE_RETRY(waitid(P_PID, supervisor, &ended, WEXITED | WNOWAIT));
  kill(-supervisor, SIGKILL);
}

class Supervisor {
 public:
  Supervisor(const Launch& launch, Child child, int64_t disk_at_start)
      : launch_(launch),
        pid_(child.pid),
        out_(std::move(child.out), launch.printed_bytes_kept),
        err_(std::move(child.err), launch.printed_bytes_kept),
        status_(std::move(child.status), kMiB),
        disk_at_start_(disk_at_start) {}

  // A supervisor that does not stay has been reaped when this returns.
  absl::StatusOr<ProcessOutcome> Run(const std::stop_token& stop) {
    std::optional<Ending> breach;
    while (status_.open() && !breach && !stop.stop_requested()) {
      Pump(next_tick_ - Now());
      breach = Breach();
    }
    const bool killed = status_.open();
    const bool resident = launch_.input_fd >= 0;
    stays_ = resident && !killed && absl::StrContains(status_.Text(), R"("reusable": true)");
    if (killed || (resident && !stays_)) Kill(pid_);
    if (!stays_) TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
    // The pipes close when the last process of the tree has died.
    for (const absl::Time limit = Now() + absl::Seconds(2);
         (out_.open() || err_.open()) && Now() < limit;)
      Pump(limit - Now());

    ProcessOutcome outcome = {
        .ending = breach.value_or(Ending::kExited), .out = out_.Text(), .err = err_.Text()};
    if (breach) return outcome;
    if (killed) return absl::CancelledError("stopped");
    static const LazyRE2 kExitCode = {R"("exit-code": *(\d+))"};
    if (RE2::PartialMatch(status_.Text(), *kExitCode, &outcome.exit_code)) return outcome;
    // A supervisor that was killed from outside says nothing, and another try may work.
    if (outcome.err.empty())
      return absl::AbortedError("the process that supervised the command was killed");
    return absl::FailedPreconditionError(OneLine(Tail(outcome.err, 500), 500));
  }

  bool stays() const { return stays_; }

 private:
  void Pump(absl::Duration timeout) {
    const std::array<Capture*, 3> captures = {&out_, &err_, &status_};
    std::array<pollfd, 3> fds{};
    for (size_t i = 0; i < fds.size(); ++i) fds[i] = {captures[i]->fd(), POLLIN, 0};
    const timespec wait = absl::ToTimespec(std::max(timeout, absl::ZeroDuration()));
    if (ppoll(fds.data(), fds.size(), &wait, nullptr) <= 0) return;
    for (size_t i = 0; i < fds.size(); ++i) {
      if (fds[i].revents != 0) captures[i]->Read();
    }
  }

  std::optional<Ending> Breach() {
    const Limits& limits = launch_.limits;
    if (out_.bytes() + err_.bytes() + disk_growth_ > limits.output_bytes)
      return Ending::kTooMuchOutput;
    const absl::Time now = Now();
    if (now < next_tick_ || !status_.open()) return std::nullopt;
    if (now - start_ >= limits.time) return Ending::kOutOfTime;
    const std::vector<pid_t> tree = Descendants(pid_);
    if (std::ssize(tree) - launch_.helpers > limits.processes) return Ending::kTooManyProcesses;
    if (HoldMoreThan(tree, limits.memory_bytes)) return Ending::kOutOfMemory;
    if (now >= next_disk_tick_ && !launch_.scratch.empty()) {
      const int64_t room = std::numeric_limits<int64_t>::max() - disk_at_start_;
      const int64_t most = disk_at_start_ + std::min(limits.output_bytes, room);
      disk_growth_ = DiskUse(launch_.scratch, most) - disk_at_start_;
      next_disk_tick_ = now + kDiskTick + 10 * (Now() - now);
    }
    next_tick_ = Now() + kTick;
    return std::nullopt;
  }

  const Launch& launch_;
  const pid_t pid_;
  Capture out_;
  Capture err_;
  Capture status_;
  const int64_t disk_at_start_;
  int64_t disk_growth_ = 0;
  bool stays_ = false;
  const absl::Time start_ = Now();
  absl::Time next_tick_ = start_ + kTick;
  absl::Time next_disk_tick_ = start_ + kDiskTick;
};

}  // namespace

std::string ProcessOutcome::DescribeExit() const {
  const char* signal = exit_code > 128 ? sigabbrev_np(exit_code - 128) : nullptr;
  const absl::string_view errors = absl::StripAsciiWhitespace(err);
  const absl::string_view end =
      Tail(errors.empty() ? absl::StripAsciiWhitespace(out) : errors, 2000);
  return absl::StrCat(signal != nullptr ? absl::StrCat("killed by SIG", signal)
                                        : absl::StrCat("exit status ", exit_code),
                      end.empty() ? "" : ":\n", end);
}

absl::StatusOr<ProcessOutcome> Supervise(const Launch& launch, const std::stop_token& stop) {
  const int64_t disk =
      launch.scratch.empty() ? 0 : DiskUse(launch.scratch, std::numeric_limits<int64_t>::max());
  ASSIGN_OR_RETURN(Child child, Spawn(launch));
  return Supervisor(launch, std::move(child), disk).Run(stop);
}

absl::StatusOr<std::unique_ptr<Resident>> Resident::Start(Launch launch) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return SystemError("cannot open a socket");
  std::unique_ptr<Resident> resident(new Resident);
  resident->socket_ = Fd(ends[0]);
  const Fd theirs(ends[1]);
  launch.input_fd = theirs.get();
  // It is one process below bubblewrap, or below a keeper.
  launch.helpers = 1;
  ASSIGN_OR_RETURN(Child child, Spawn(launch));
  resident->launch_ = std::move(launch);
  resident->pid_ = child.pid;
  resident->out_ = std::move(child.out);
  resident->err_ = std::move(child.err);
  resident->status_ = std::move(child.status);
  return resident;
}

Resident::~Resident() {
  if (!alive()) return;
  Kill(pid_);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

absl::StatusOr<ProcessOutcome> Resident::Run(absl::string_view request, const Limits& limits,
                                             const std::stop_token& stop,
                                             std::optional<int64_t> scratch_bytes) {
  launch_.limits = limits;
  const int64_t disk = scratch_bytes
                           ? *scratch_bytes
                           : DiskUse(launch_.scratch, std::numeric_limits<int64_t>::max());
  Child child;
  child.pid = pid_;
  {
    ASSIGN_OR_RETURN(const Fd out, OpenPipe(child.out));
    ASSIGN_OR_RETURN(const Fd err, OpenPipe(child.err));
    ASSIGN_OR_RETURN(const Fd status, OpenPipe(child.status));
    // If it has died, the pipes close with no status, as when it dies later.
    SendWithFds(socket_, request, {out.get(), err.get(), status.get()}).IgnoreError();
  }
  Supervisor supervisor(launch_, std::move(child), disk);
  auto outcome = supervisor.Run(stop);
  if (!supervisor.stays()) pid_ = 0;
  if (outcome.ok() || absl::IsCancelled(outcome.status())) return outcome;
  fcntl(err_.get(), F_SETFL, O_NONBLOCK);
  Capture last_words(std::move(err_), kKiB);
  last_words.Read();
  return absl::AbortedError(last_words.bytes() == 0 ? "the warm process died"
                                                    : OneLine(last_words.Text(), kKiB));
}

fs::path FindProgram(const std::string& name) {
  const std::string path = Environment("PATH");
  for (const absl::string_view folder : absl::StrSplit(path, ':', absl::SkipEmpty())) {
    fs::path program = fs::path(std::string(folder)) / name;
    std::error_code error;
    if (fs::is_regular_file(program, error) && access(program.c_str(), X_OK) == 0)
      return fs::absolute(program, error);
  }
  return {};
}

std::vector<std::string> OwnEnvironment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable)
    variables.emplace_back(*variable);
  return variables;
}

}  // namespace coppice

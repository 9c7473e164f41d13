#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <sys/types.h>
#include <memory>
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/files.h"
#include "base/limits.h"

namespace coppice {

// Where a supervisor writes `{ "exit-code": N }` once its command has run.
inline constexpr int kStatusFd = 3;
// Where it can read `Launch::secret_input`.
inline constexpr int kSecretFd = 4;

struct Limits {
  absl::Duration time = absl::InfiniteDuration();
  int64_t memory_bytes = std::numeric_limits<int64_t>::max();
  int64_t processes = std::numeric_limits<int64_t>::max();
  // What is printed, and what `Launch::scratch` grows by.
  int64_t output_bytes = std::numeric_limits<int64_t>::max();
};

struct Launch {
  // A supervisor, bubblewrap or a keeper, and its arguments. No process outlives it.
  std::vector<std::string> argv;
  std::vector<std::string> environment;
  fs::path directory;
  fs::path scratch;
  // Its standard input.
  fs::path input = "/dev/null";
  // In place of that, unless it is -1.
  int input_fd = -1;
  // Kept out of the command line, which every user of the machine can read.
  std::string secret_input;
  // Processes of the supervisor's own, below it.
  int helpers = 0;
  // Empty for any.
  std::vector<int> cores;
  Limits limits;
  // Of each stream: half from its head, and half from its tail.
  size_t printed_bytes_kept = kMaxLogBytes / 2 - 128;
};

struct ProcessOutcome {
  enum class Ending { kExited, kOutOfTime, kOutOfMemory, kTooManyProcesses, kTooMuchOutput };

  Ending ending = Ending::kExited;
  // As a shell gives it: 128 + n for signal n.
  int exit_code = 0;
  // The head and tail of each, as UTF-8.
  std::string out;
  std::string err;

  bool Succeeded() const { return ending == Ending::kExited && exit_code == 0; }
  // As "exit status 2" or "killed by SIGSEGV", and the end of what it printed.
  std::string DescribeExit() const;
};

// A supervisor that stays, and runs one command after another. Its standard input is a socket. Each
// request on that comes with three pipes: for the output, the errors, and the status, which says
// `"reusable": true` if it can take another. It dies with the thread that started it.
class Resident {
 public:
  static absl::StatusOr<std::unique_ptr<Resident>> Start(Launch launch);
  Resident(const Resident&) = delete;
  ~Resident();

  // As `Supervise`. ABORTED when it has died. `scratch_bytes` spares it a walk through the folder.
  absl::StatusOr<ProcessOutcome> Run(absl::string_view request, const Limits& limits,
                                     const std::stop_token& stop,
                                     std::optional<int64_t> scratch_bytes = std::nullopt);
  bool alive() const { return pid_ != 0; }

 private:
  Resident() = default;

  Launch launch_;
  pid_t pid_ = 0;
  Fd socket_;
  // Its own.
  Fd out_;
  Fd err_;
  Fd status_;
};

// Runs to the end, and kills the whole tree at the first limit. CANCELLED when stopped;
// FAILED_PRECONDITION when the command could not start.
absl::StatusOr<ProcessOutcome> Supervise(const Launch& launch, const std::stop_token& stop);

// The first file of that name on the PATH that can be run, or an empty path.
fs::path FindProgram(const std::string& name);

// This process's variables, as `NAME=value`.
std::vector<std::string> OwnEnvironment();

}  // namespace coppice

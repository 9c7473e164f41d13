#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/worker/sandbox/cell.h"
#include "client/worker/sandbox/confinement.h"
#include "client/worker/sandbox/host_view.h"
#include "client/worker/sandbox/process.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// One command, and what it may have beyond its cell.
struct Job {
  std::vector<std::string> argv;
  std::map<std::string, std::string> variables;
  Limits limits;
  std::vector<int> cores;
  bool network = false;
  bool gpus = false;
  // Of the host, read-only.
  std::vector<fs::path> paths;
  // See `Stage.workdir`.
  fs::path workdir;
  size_t printed_bytes_kept = Launch().printed_bytes_kept;

  // With the stage's limits, paths and variables. FAILED_PRECONDITION when one of those is not set.
  static absl::StatusOr<Job> For(const v1::Stage& stage);
};

// Runs commands under bubblewrap: no network, no keys, a PID namespace of their own, and of the
// host only a `HostView`. Landlock does most of that where they are. With `Kind::kNone` they keep
// their limits and their clean environment, and can reach all that the user can.
class Sandbox {
 public:
  enum class Kind { kBubblewrap, kLandlock, kNone };

  struct Options {
    Kind kind = Kind::kBubblewrap;
    // Where cells are made.
    fs::path scratch;
    // Kept out of sight even if they lie within a toolchain: the database, the problem's folder.
    std::vector<fs::path> hidden;
    // A command may name a program by a host path that is not on the PATH.
    bool trust_program_paths = false;
  };

  // Starts one sandbox, to find out now if none can.
  static absl::StatusOr<Sandbox> Create(Options options);

  // Large files are shared with a cell, unless it is to have its `own`.
  absl::StatusOr<Cell> NewCell(bool own = false) const;
  // What a command calls a path of its cell.
  std::string Inside(const Cell& cell, const fs::path& path) const;
  absl::StatusOr<ProcessOutcome> Run(const Cell& cell, const Job& job,
                                     const std::stop_token& stop) const;

  // The job's command is the first process of its namespace, which those after it cannot kill.
  absl::StatusOr<std::unique_ptr<Resident>> Lodge(const Cell& cell, const Job& job) const;
  bool confines() const { return options_.kind != Kind::kNone; }

 private:
  explicit Sandbox(Options options)
      : options_(std::move(options)), host_(HostView::OfThisMachine()) {}

  bool mounts() const { return options_.kind == Kind::kBubblewrap; }
  Launch Prepare(const Cell& cell, const Job& job) const;
  std::vector<std::string> BubblewrapOptions(const Cell& cell, const Job& job) const;
  Confinement ConfinementFor(const Cell& cell, const Job& job) const;
  HostView ViewFor(const Job& job) const;
  void MountHost(const Cell& cell, const Job& job, std::vector<std::string>& words) const;
  std::map<std::string, std::string> Variables(const Cell& cell, const Job& job) const;

  Options options_;
  HostView host_;
  fs::path bubblewrap_;
};

}  // namespace coppice

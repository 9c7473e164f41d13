#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>

#include "client/worker/sandbox/sandbox.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

// A Python in a sandbox that has imported what a `python` stage needs, and forks for each call.
class WarmPython {
 public:
  // Its cell is then empty. FAILED_PRECONDITION when the interpreter cannot start.
  static absl::StatusOr<std::unique_ptr<WarmPython>> Start(const Sandbox& sandbox,
                                                           const v1::Verification& task,
                                                           const std::vector<LocalFile>& files,
                                                           Job job, bool preload,
                                                           const std::stop_token& stop);

  // Calls the stage's function on `path`, with the job's limits, variables and cores.
  absl::StatusOr<ProcessOutcome> Call(const v1::Verification& task, const std::string& path,
                                      const Job& job, const std::stop_token& stop);
  // Whether the latest call returned a value. That is then in `returned`, as a result file.
  bool HasReturned() const;
  fs::path returned() const { return cell_.io() / "returned.json"; }
  // Empties the cell. False if it cannot be as new again.
  bool Reset() { return process_->alive() && cell_.Clear(); }

  Cell& cell() { return cell_; }
  // A module that was preloaded, and that the problem has too. If there is one, calls would get the
  // wrong one of the two.
  const std::string& clash() const { return clash_; }

 private:
  explicit WarmPython(Cell cell) : cell_(std::move(cell)) {}

  Cell cell_;
  std::unique_ptr<Resident> process_;
  std::string returned_inside_;
  std::string clash_;
};

// Keeps warm processes between tasks. Safe on any thread.
class WarmPool {
 public:
  // For one task, after which it goes back to the pool if it is fit to.
  using Loan = std::shared_ptr<WarmPython>;

  absl::StatusOr<Loan> Borrow(const Sandbox& sandbox, const v1::Verification& task,
                              const LocalBundle& bundle, const Job& job,
                              const std::stop_token& stop);

 private:
  struct Idle {
    std::string key;
    std::unique_ptr<WarmPython> python;
  };

  std::unique_ptr<WarmPython> TakeIdle(const std::string& key);
  void Return(Idle idle);

  std::mutex mutex_;
  // The latest first.
  std::list<Idle> idle_;
  size_t lent_ = 0;
  size_t most_lent_ = 0;
  std::set<std::string> clashes_told_;
};

}  // namespace coppice

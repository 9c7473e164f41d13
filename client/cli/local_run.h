#pragma once

#include <functional>
#include <optional>
#include <string>

#include "client/cli/problem_flags.h"
#include "client/worker/worker.h"

namespace coppice {

// A whole search in this process, from opening its database to the summary at its end.
struct LocalRun {
  fs::path out;
  fs::path database;
  // Holds the best candidate from the moment that there is one.
  fs::path best;
  std::string listen;
  std::string api_base;
  std::optional<int64_t> workers;
  SandboxFlag sandbox;
  bool rescore = false;
  bool json = false;
  // Leaves the standard output to `afterwards`.
  bool quiet = false;
  // Writes further results, once the search has stopped.
  std::function<absl::Status(const SearchClient&, const v1::Summary&)> afterwards;

  // Returns the exit status.
  absl::StatusOr<int> Run(const ProblemFile& loaded) const;
  // The user is both the owner and the operator, so the problem may have all that it asks for.
  LocalWorker::Options WorkerOptions(const v1::Problem& problem) const;
};

}  // namespace coppice

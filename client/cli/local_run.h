#pragma once

#include <functional>
#include <optional>
#include <string>

#include "client/cli/problem_flags.h"
#include "client/cli/web_flags.h"
#include "client/worker/worker.h"

namespace spdlog {
class logger;
}

namespace coppice {

// A whole search in this process, from opening its database to the summary at its end.
struct LocalRun {
  fs::path out;
  fs::path database;
  // Holds the best candidate from the moment that there is one.
  fs::path best;
  std::vector<std::string> listen;
  std::string api_base;
  std::optional<int64_t> workers;
  // Where that differs for the verify role.
  std::optional<int64_t> verifiers;
  SandboxFlag sandbox;
  WebFlags web;
  // Kept out of the sandbox, besides the problem's folder and the run's own files.
  std::vector<fs::path> hidden;
  // If set, it gets a line for every event.
  std::shared_ptr<spdlog::logger> event_log;
  bool rescore = false;
  bool json = false;
  // Leaves the standard output to `afterwards`.
  bool quiet = false;
  // If set, it runs once the problem is stored, and before any worker does.
  std::function<absl::Status(const SearchClient&, const v1::Summary&)> beforehand;
  // Writes further results, once the search has stopped.
  std::function<absl::Status(const SearchClient&, const v1::Summary&)> afterwards;

  void DeclareDashboard(Flags& flags);
  // Returns the exit status.
  absl::StatusOr<int> Run(const ProblemFile& loaded) const;
  // The user is both the owner and the operator, so the problem may have all that it asks for.
  LocalWorker::Options WorkerOptions(const v1::Problem& problem) const;
};

}  // namespace coppice

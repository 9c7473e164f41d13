#pragma once

#include <string>
#include <vector>

#include "client/drop_in/task.h"

namespace coppice::shinka {

// What the command line says before the config is read.
struct Request {
  fs::path task;
  // From the task's folder. Empty for the defaults.
  std::string config;
  // As `evo.llm_models=["my-model"]`.
  std::vector<std::string> settings;
  // As `my-model=0.25,2`.
  std::vector<std::string> prices;
  // Every model is then behind that one endpoint, and speaks the chat API.
  bool one_endpoint = false;
};

// What a task folder, its config and the overrides set.
struct Config {
  drop_in::Source source;
  int64_t evaluators = 4;
  int64_t proposers = 6;
  bool verbose = true;

  // An unknown field is refused, and one that has no effect is named.
  static absl::StatusOr<Config> Load(const Request& request);
};

// `initial.py`, or else another `initial.*`. Empty if there is none.
fs::path FindInitial(const fs::path& task);

}  // namespace coppice::shinka

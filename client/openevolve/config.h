#pragma once

#include <set>
#include <string>

#include "client/drop_in/task.h"

namespace coppice::openevolve {

// What the command line says before the config is read.
struct Request {
  fs::path initial;
  fs::path evaluator;
  // Empty for the defaults.
  fs::path config;
  // Either replaces the config's models.
  std::string primary_model;
  std::string secondary_model;
  // The settings of the grid and the islands are read only for that policy.
  bool map_elites = false;
};

// What an OpenEvolve config file sets. A request field that it leaves out is not sent.
struct Config {
  drop_in::Source source;
  std::string log_level;
  fs::path log_folder;
  int64_t workers = 1;
  // For its output.
  int64_t islands = 5;
  double feedback_weight = 0.1;

  // Warns of the keys that it does not honour.
  static absl::StatusOr<Config> Load(const Request& request);
};

}  // namespace coppice::openevolve

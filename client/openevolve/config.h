#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "coppice/v1/problem.pb.h"

namespace coppice::openevolve {

// What an OpenEvolve config file sets. A request field that it leaves out is not sent.
struct Config {
  // Has the statement, the models, the budget, and the limits of its one stage.
  v1::Problem problem;
  // What all models share. It has no name.
  v1::Generator usual_generator;
  double primary_weight = 1;
  double secondary_weight = 0.2;
  // Keys that the file spells out, by the variable that the problem names in their place.
  std::map<std::string, std::string> keys;
  std::string log_level;
  int64_t workers = 1;
  // Nothing with the cascade off.
  std::optional<std::vector<double>> cascade_thresholds = std::vector{0.5, 0.75};
  // The keys that were not read, as `database.num_islands`.
  std::vector<std::string> unused;

  // An empty path gives the defaults.
  static absl::StatusOr<Config> Load(const fs::path& file);
  // Adds a generator, unless its weight is 0.
  v1::Generator* AddModel(const std::string& name, double weight);
};

}  // namespace coppice::openevolve

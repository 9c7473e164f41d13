#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "coppice/v1/selector.pb.h"

// What `coppice select` does with a file, and no search.
namespace coppice {

struct PoolsJob {
  std::string file;
  // Empty for `consensus`, and with a model `vote` after it.
  v1::SelectionSettings settings;
  std::string model;
  std::string api_base;
  // Of the ensembles to measure. Default: with no judge all up to 20, and the whole pools.
  std::vector<std::string> sizes;
  // For the ensembles' rates, as JSON.
  std::string report;

  // Prints each pool's winner and classes; and with labels, the rates on standard error.
  absl::Status Run() const;
};

// Prints the Bradley-Terry strengths from a CSV with the columns `winner` and `loser`.
absl::Status RankMatches(const std::string& file, bool json);

}  // namespace coppice

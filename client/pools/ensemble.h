#pragma once

#include "base/json.h"
#include "client/pools/pools.h"

namespace coppice {

// How often an issue is resolved when only so many of each pool's patches are there to choose from.
struct EnsembleRates {
  size_t size = 0;
  // By the best of them, the worst, one at random, and the selectors' winner. From 0 to 1.
  double oracle = 0;
  double adversary = 0;
  double random = 0;
  double selected = 0;
  // For each selection.
  double classes = 0;
  double judgements = 0;
  double tokens = 0;
  double cost_usd = 0;
};

// Over the pools that have labels, with `draws` random subsets of each that is larger than `size`.
absl::StatusOr<EnsembleRates> MeasureEnsemble(const std::vector<LabelledPool>& pools, size_t size,
                                              int draws, const v1::SelectionSettings& settings,
                                              PoolJudge judge);
std::string EnsembleTable(const std::vector<EnsembleRates>& rates);
Json ToJson(const EnsembleRates& rates);

}  // namespace coppice

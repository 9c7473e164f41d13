#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/convergence/step.h"

namespace coppice {

// Works out `SignalQuality` from settled candidates, parents before their children.
class SignalMeter {
 public:
  explicit SignalMeter(const v1::Problem& problem) : problem_(problem) {}

  void Observe(const v1::Candidate& settled);
  // The commonest first.
  std::vector<v1::SignalQuality> Report() const;

 private:
  struct Tally {
    v1::SignalQuality quality;
    std::map<uint64_t, int64_t> by_signature;
    int64_t tokens = 0;
  };

  struct Failure {
    Tally* tally;
    uint64_t signature;
    Distance distance;
    // Its failed parent, until a pass has settled the doubt whether this one mended that.
    int64_t parent_id = 0;
    bool in_doubt = false;
  };

  void CountEarlierMends(int64_t id);

  const v1::Problem& problem_;
  std::map<std::pair<std::string, v1::FailureKind>, Tally> tallies_;
  absl::flat_hash_map<int64_t, Failure> failures_;
};

}  // namespace coppice

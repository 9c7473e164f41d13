#pragma once

#include <map>
#include <span>
#include <string>

#include "absl/random/bit_gen_ref.h"
#include "coppice/v1/candidate.pb.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// Chooses among generators by Thompson sampling on gains for their cost: in money, or in tokens if
// one has no prices. Like a policy it stores nothing, and is shown the settled candidates in order.
class Bandit {
 public:
  void Observe(const v1::Candidate& candidate);
  // `choices` is not empty.
  const v1::Generator& Choose(std::span<const v1::Generator* const> choices,
                              absl::BitGenRef random) const;

 private:
  // Old results fade, since what pays changes as a search goes on.
  struct Arm {
    double calls = 0;
    double gains = 0;
    // Means, which fade only with the arm's own calls.
    double cost_usd = 0;
    double tokens = 0;
    int answers = 0;
  };

  Arm ArmOf(const v1::Generator& generator) const;

  std::map<std::string, Arm> arms_;
};

}  // namespace coppice

#pragma once

#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "coppice/v1/problem.pb.h"
#include "server/policies/recovery.h"
#include "server/policies/unfinished.h"

namespace coppice {

// A problem's policy, with what all policies share: unfinished nodes, recovery, the choice of
// operator, and inspirations that are unlike each other.
class Chooser {
 public:
  // Of two candidates, from 0 to 1.
  using Likeness = absl::FunctionRef<double(int64_t, int64_t)>;

  // The problem has its defaults filled in. Null if this version does not know its policy.
  static std::unique_ptr<Chooser> For(const v1::Problem& problem);

  void Observe(const Node& node, const Traits& traits, const Step& step, bool forgiven);
  // For a node whose failure, if any, is like no other.
  void Observe(const Node& node, const Traits& traits = {});
  bool IsReady() const { return policy_->IsReady(); }
  // Sets all but the generator. A draft has no parent.
  v1::Expansion Next(const Turn& turn, Likeness likeness) const;
  // An expansion is in flight from `Start` to `Stop`, and counts as a visit meanwhile.
  void Start(const v1::Expansion& expansion) { CountInFlight(expansion, 1); }
  void Stop(const v1::Expansion& expansion) { CountInFlight(expansion, -1); }

  // With their members best first.
  std::vector<Group> Groups() const;
  const History& history() const { return history_; }
  const Recovery& recovery() const { return recovery_; }

 private:
  explicit Chooser(const v1::Problem& problem);

  void CountInFlight(const v1::Expansion& expansion, int change);
  std::vector<int64_t> Unlike(const v1::Expansion& expansion, int most, Likeness likeness) const;
  v1::Operator OperatorFor(const Node& parent, absl::BitGenRef random) const;

  const v1::SearchSettings settings_;
  const int inspirations_;
  const int64_t max_size_bytes_;
  const bool seeks_approaches_;
  History history_;
  Unfinished unfinished_;
  Recovery recovery_;
  std::unique_ptr<Policy> policy_;
  // Of the first node that passed.
  int64_t first_size_bytes_ = 0;
  // Nodes that are no seeds, and expansions in flight.
  int64_t asked_ = 0;
};

}  // namespace coppice

#include "server/convergence/repair_odds.h"

#include <cmath>

namespace coppice {
namespace {

// For each later result.
constexpr double kKept = 0.97;
// A prior counts as this many tries.
constexpr double kPriorTries = 2;
constexpr double kWorthOfAMend = 2;

}  // namespace

void RepairOdds::Rate::Add(bool success, int64_t now) {
  const double kept = std::pow(kKept, now - as_of);
  *this = {tries * kept + 1, successes * kept + (success ? 1 : 0), now};
}

double RepairOdds::Rate::Estimate(double prior, int64_t now) const {
  const double kept = std::pow(kKept, now - as_of);
  return (successes * kept + kPriorTries * prior) / (tries * kept + kPriorTries);
}

void RepairOdds::Observe(const Step& step) {
  ++now_;
  int misses = 0;
  if (const auto found = failures_.find(step.parent_id); found != failures_.end()) {
    Failure& parent = found->second;
    const bool mends = step.Mends(parent.distance);
    mends_[parent.signature].Add(mends, now_);
    if (!mends) misses = ++parent.misses;
  } else if (!step.seed) {
    sound_edits_.Add(step.is_sound(), now_);
  }
  if (step.outcome == Outcome::kFailed)
    failures_[step.id] = {step.signature, step.distance, misses};
}

double RepairOdds::Chance(int64_t id) const {
  const Failure& failure = failures_.at(id);
  const auto found = mends_.find(failure.signature);
  return (found == mends_.end() ? Rate() : found->second)
      .Estimate(1.0 / (2 + failure.misses), now_);
}

bool RepairOdds::Pays(int64_t id) const {
  return kWorthOfAMend * Chance(id) >= sound_edits_.Estimate(0.5, now_);
}

bool RepairOdds::FailedAlike(int64_t a, int64_t b) const {
  return failures_.at(a).signature == failures_.at(b).signature;
}

}  // namespace coppice

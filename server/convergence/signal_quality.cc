#include "server/convergence/signal_quality.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace coppice {

void SignalMeter::Observe(const v1::Candidate& settled) {
  const Step step = StepOf(problem_, settled);
  int64_t failed_parent = 0;
  bool in_doubt = false;
  if (const auto found = failures_.find(step.parent_id);
      found != failures_.end() && settled.origin() == v1::ORIGIN_GENERATED) {
    const Failure& parent = found->second;
    v1::SignalQuality& quality = parent.tally->quality;
    quality.set_attempts(quality.attempts() + 1);
    parent.tally->tokens += step.tokens;
    if (step.Mends(parent.distance)) {
      quality.set_mends(quality.mends() + 1);
    } else if (step.signature == parent.signature || step.signature == 0) {
      quality.set_repeats(quality.repeats() + 1);
    } else {
      in_doubt = true;
    }
    failed_parent = step.parent_id;
    if (step.outcome == Outcome::kPassed) CountEarlierMends(failed_parent);
  }
  if (!settled.has_failure()) return;
  Tally& tally = tallies_[{settled.failure().stage(), settled.failure().kind()}];
  tally.quality.set_failures(tally.quality.failures() + 1);
  ++tally.by_signature[step.signature];
  if (step.outcome == Outcome::kFailed)
    failures_[step.id] = {&tally, step.signature, step.distance, failed_parent, in_doubt};
}

// A repair that brought another failure was a mend, if the chain passed without meeting the first
// one again.
void SignalMeter::CountEarlierMends(int64_t id) {
  std::set<uint64_t> later;
  for (Failure* child = &failures_.at(id); child->parent_id != 0;) {
    later.insert(child->signature);
    Failure& parent = failures_.at(std::exchange(child->parent_id, 0));
    if (child->in_doubt && !later.contains(parent.signature))
      parent.tally->quality.set_mends(parent.tally->quality.mends() + 1);
    child = &parent;
  }
}

std::vector<v1::SignalQuality> SignalMeter::Report() const {
  const auto ratio = [](int64_t a, int64_t b) {
    return static_cast<double>(a) / static_cast<double>(b);
  };
  std::vector<v1::SignalQuality> report;
  for (const auto& [key, tally] : tallies_) {
    v1::SignalQuality& quality = report.emplace_back(tally.quality);
    quality.set_stage(key.first);
    quality.set_kind(key.second);
    quality.set_signatures(std::ssize(tally.by_signature));
    for (const auto& [signature, count] : tally.by_signature)
      quality.set_bits(quality.bits() + ratio(count, quality.failures()) *
                                            std::log2(ratio(quality.failures(), count)));
    if (quality.attempts() > 0) quality.set_mend_chance(ratio(quality.mends(), quality.attempts()));
    if (quality.mends() > 0) quality.set_tokens_per_mend(ratio(tally.tokens, quality.mends()));
  }
  std::ranges::stable_sort(report, std::greater<>(), &v1::SignalQuality::failures);
  return report;
}

}  // namespace coppice

#include "server/convergence/signal_quality.h"

#include <algorithm>
#include <cmath>

namespace coppice {

void SignalMeter::Observe(const v1::Candidate& settled) {
  const Step step = StepOf(problem_, settled);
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
    }
  }
  if (!settled.has_failure()) return;
  Tally& tally = tallies_[{settled.failure().stage(), settled.failure().kind()}];
  tally.quality.set_failures(tally.quality.failures() + 1);
  ++tally.by_signature[step.signature];
  if (step.outcome == Outcome::kFailed)
    failures_[step.id] = {&tally, step.signature, step.distance};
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

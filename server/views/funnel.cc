#include "server/views/funnel.h"

#include <algorithm>

#include "base/enums.h"

namespace coppice {
namespace {

void Reap(const Outline& candidate, int sign, v1::Yield& yield) {
  yield.set_candidates(yield.candidates() + sign);
  if (candidate.status == v1::CANDIDATE_STATUS_PASSED) yield.set_passed(yield.passed() + sign);
  if (candidate.gained) yield.set_gains(yield.gains() + sign);
  v1::Usage& spent = *yield.mutable_spent();
  spent.set_input_tokens(spent.input_tokens() + sign * candidate.input_tokens);
  spent.set_output_tokens(spent.output_tokens() + sign * candidate.output_tokens);
  spent.set_cost_usd(std::max(0.0, spent.cost_usd() + sign * candidate.cost_usd));
}

}  // namespace

uint32_t Funnel::NumberOf(const std::string& name) {
  const auto [entry, is_new] = numbers_.try_emplace(name, names_.size());
  if (is_new) names_.push_back(name);
  return entry->second;
}

Funnel::Place Funnel::PlaceOfLoss(const Outline& candidate) const {
  if (candidate.status == v1::CANDIDATE_STATUS_DUPLICATE) return {false, "duplicate"};
  if (candidate.status == v1::CANDIDATE_STATUS_PARTIAL) return {false, "partial"};
  if (candidate.status == v1::CANDIDATE_STATUS_VETOED) return {false, "veto"};
  if (candidate.failure == v1::FAILURE_KIND_BANNED_APPROACH) return {false, "approach"};
  if (candidate.stage != 0) return {true, names_[candidate.stage]};
  return {false, candidate.failure == v1::FAILURE_KIND_SET_ASIDE ? "set_aside" : "answer"};
}

void Funnel::Count(const Outline& candidate, int sign) {
  if (candidate.origin == v1::ORIGIN_SEED || candidate.status <= v1::CANDIDATE_STATUS_PENDING)
    return;
  settled_ += sign;
  if (candidate.status != v1::CANDIDATE_STATUS_PASSED)
    losses_[PlaceOfLoss(candidate)][candidate.failure] += sign;
  if (candidate.origin != v1::ORIGIN_GENERATED) return;
  Reap(candidate, sign, generators_[candidate.generator]);
  Reap(candidate, sign, operators_[candidate.operation]);
}

void Funnel::Report(const std::vector<std::string>& stages, v1::GetFunnelResponse& response) const {
  auto unreported = losses_;
  int64_t remaining = settled_;
  const auto add = [&](const Place& place, bool always) {
    v1::FunnelStep step;
    step.set_is_stage(place.first);
    step.set_name(place.second);
    step.set_entered(remaining);
    for (const auto& [kind, count] : unreported[place]) {
      step.set_lost(step.lost() + count);
      if (kind != v1::FAILURE_KIND_UNSPECIFIED && count > 0)
        (*step.mutable_failures())[Word(kind)] = count;
    }
    unreported.erase(place);
    remaining -= step.lost();
    if (always || step.lost() > 0) *response.add_steps() = std::move(step);
  };
  add({false, "answer"}, true);
  add({false, "duplicate"}, true);
  add({false, "approach"}, false);
  for (const std::string& stage : stages) add({true, stage}, true);
  // A stage that has since been renamed or removed.
  for (const auto& [place, counts] : losses_) {
    if (place.first) add(place, false);
  }
  for (const char* gate : {"set_aside", "partial", "veto"}) add({false, gate}, false);
  response.set_passed(remaining);
  for (const auto& [number, yield] : generators_) {
    if (yield.candidates() > 0) (*response.mutable_generators())[names_[number]] = yield;
  }
  for (const auto& [operation, yield] : operators_) {
    if (yield.candidates() > 0) (*response.mutable_operators())[Word(operation)] = yield;
  }
}

}  // namespace coppice

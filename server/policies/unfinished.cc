#include "server/policies/unfinished.h"

#include "server/policies/draw.h"

namespace coppice {
namespace {

constexpr int kTriesInARound = 3;
// So that one endless line of steps, or of piled-up errors, does not take all the calls.
constexpr double kShareOfAny = 0.2;
constexpr size_t kFailuresBeforeDrafts = 4;

}  // namespace

void Unfinished::Observe(const Node& node) {
  const bool continues = history_[node.parent_id].outcome == Node::Outcome::kPartial;
  if (continues) CountTry(node.parent_id, 1);
  if (node.outcome == Node::Outcome::kPartial) {
    const int depth = 1 + (continues ? steps_[node.parent_id].depth : 0);
    Step& step = steps_[node.id];
    step.depth = depth;
    queue_.insert(PriorityOf(node.id, step));
    partials_.push_back(node.id);
  } else if (node.outcome == Node::Outcome::kFailed && !history_.best().passed()) {
    failures_.push_back(node.id);
    closest_failure_ = std::max(closest_failure_, Ranked::Of(node));
  }
}

std::optional<v1::Expansion> Unfinished::Next(const Turn& turn) const {
  absl::BitGenRef random = turn.random;
  const int64_t first = queue_.empty() ? 0 : std::get<3>(*queue_.begin());
  if (history_.best().passed()) {
    const bool due =
        first != 0 && steps_.at(first).tries < kTriesInARound && absl::Bernoulli(random, 0.5);
    return due ? std::optional(Extend(first)) : std::nullopt;
  }
  if (first == 0) return Repair(random);
  return Extend(absl::Bernoulli(random, kShareOfAny) ? DrawAny(partials_, random) : first);
}

Unfinished::Priority Unfinished::PriorityOf(int64_t id, const Step& step) const {
  return {-(step.tries / kTriesInARound), history_[id].fitness, step.depth, id};
}

void Unfinished::CountTry(int64_t id, int change) {
  Step& step = steps_[id];
  const bool queued = step.depth > 0 && queue_.erase(PriorityOf(id, step)) > 0;
  step.tries += change;
  if (queued) queue_.insert(PriorityOf(id, step));
  if (step.depth == 0 && step.tries == 0) steps_.erase(id);
}

v1::Expansion Unfinished::Extend(int64_t id) const {
  const Step& step = steps_.at(id);
  v1::Expansion expansion =
      Expand(id, "right so far after step ", step.depth, ", tries: ", step.tries);
  expansion.set_population(history_[id].population);
  expansion.set_epoch(history_[id].epoch);
  return expansion;
}

v1::Expansion Unfinished::Repair(absl::BitGenRef random) const {
  if (failures_.empty()) return Expand(0, "there is nothing to build on yet");
  if (failures_.size() >= kFailuresBeforeDrafts && absl::Bernoulli(random, kShareOfAny))
    return Expand(0, "repairs have not worked yet, so it starts afresh");
  // With no measure of progress, the closest is the latest, whose feedback is freshest.
  return absl::Bernoulli(random, 0.6)
             ? Expand(closest_failure_.id,
                      "nothing has passed yet, and this is the most promising failure")
             : Expand(DrawAny(failures_, random),
                      "nothing has passed yet, so any failure is repaired");
}

}  // namespace coppice

#include "server/policies/line.h"

#include <algorithm>

#include "base/limits.h"

namespace coppice {
namespace {

constexpr size_t kTrail = 100;
// A gain is real when it is this share of all the gain over the trail.
constexpr double kRealGain = 0.005;
// The latest gap's share in their running mean.
constexpr double kLatestGap = 0.3;
constexpr int kRepairsInARow = 2;
constexpr size_t kDonorsKept = 4;
constexpr size_t kOthersKept = 4;

}  // namespace

Line::Line(const History& history, const Node& origin, int detour_steps)
    : history_(&history),
      head_(origin.passed() ? origin.id : 0),
      detour_steps_(detour_steps),
      anchor_(origin.fitness.score) {}

void Line::Observe(const Node& node, bool record) {
  ++results_;
  const Node& base = BaseOf(node);
  const bool current = base.id == head_ || base.fitness == fitness();
  if (current) ++idle_;
  if (node.parent_id == failure_) failure_ = 0;
  std::erase(donors_, node.second_parent_id);

  if (on_detour()) {
    if (!node.passed() || (!current && !record && node.made_by != v1::OPERATOR_DRAFT)) return;
    detour_steps_ = record ? 0 : detour_steps_ - 1;
    head_ = node.id;
    anchor_ = node.fitness.score;
    idle_ = 0;
    return;
  }
  if (node.passed()) Climb(node);
  // A failure is repaired twice at most.
  const Node& parent = (*history_)[node.parent_id];
  const bool given_up =
      parent.outcome == Node::Outcome::kFailed && parent.made_by == v1::OPERATOR_REPAIR;
  if (node.outcome == Node::Outcome::kFailed && base.id == head_ && !given_up) failure_ = node.id;
  if (head_ == 0) return;
  if (current || node.id == head_) trail_.push_back(fitness().score);
  if (trail_.size() > kTrail) trail_.erase(trail_.begin());
}

void Line::Climb(const Node& node) {
  const Node& base = BaseOf(node);
  const Node& head = (*history_)[head_];
  const bool leads = head_ == 0 || node.fitness >= head.fitness;
  const Node& loser = leads ? head : node;
  if (head_ != 0 && (!leads || base.id != head_)) {
    KeepBest(others_, loser, kOthersKept);
    if (const Node& before = BaseOf(loser);
        before.passed() && loser.size_bytes <= kMaxInspirationBytes &&
        loser.fitness > before.fitness && loser.id != node.second_parent_id) {
      donors_.push_back(loser.id);
      std::ranges::sort(donors_, std::greater<>(),
                        [&](int64_t id) { return Ranked::Of((*history_)[id]); });
      if (donors_.size() > kDonorsKept) donors_.pop_back();
    }
  }
  if (leads) Advance(node);
}

// Scores are halved, so that the difference of two huge ones stays finite.
void Line::Advance(const Node& node) {
  const double score = node.fitness.score;
  const double start = trail_.empty() ? anchor_ : trail_.front();
  if (head_ == 0 || score / 2 - anchor_ / 2 > kRealGain * (score / 2 - start / 2)) {
    anchor_ = score;
    gap_ += (idle_ - gap_) * kLatestGap;
    idle_ = 0;
  }
  head_ = node.id;
  failure_ = 0;
}

void Line::Rest() {
  trail_ = std::vector<double>();
  donors_.clear();
  others_ = {};
  detour_steps_ = 0;
  failure_ = 0;
}

// The node that it changes: its parent or, after repairs, the parent of the first failure.
const Node& Line::BaseOf(const Node& node) const {
  const Node* base = &(*history_)[node.parent_id];
  for (int up = 0; up < kRepairsInARow && base->outcome == Node::Outcome::kFailed; ++up)
    base = &(*history_)[base->parent_id];
  return *base;
}

}  // namespace coppice

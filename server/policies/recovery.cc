#include "server/policies/recovery.h"

#include "server/policies/policy.h"

namespace coppice {
namespace {

constexpr int kLikeFailuresToRollBack = 3;
constexpr int kLikeFailuresToRefresh = 4;
constexpr int kLongestRollback = 64;

}  // namespace

void Recovery::Observe(const Node& node, const Step& step, bool forgiven) {
  odds_.Observe(step);
  const auto show = [&](Monitor& monitor) {
    monitor.Observe(step);
    if (forgiven) monitor.Forgive();
  };
  show(monitors_[0]);
  if (node.population == 0) return;
  // A line's climb starts where its detour ends.
  if (node.detour && node.passed()) monitors_.erase(node.population);
  show(monitors_[node.population]);
}

void Recovery::Steer(v1::Expansion& expansion) const {
  const int alike = monitor(expansion.population()).like_failures();
  if (alike < kLikeFailuresToRollBack || expansion.fresh()) return;
  const Node& parent = history_[ParentOf(expansion)];
  if (const Node& earlier = BeforeFailure(parent); earlier.id != parent.id) {
    expansion.set_parent_ids(0, earlier.id);
    expansion.clear_operator_();
    expansion.set_reason(
        absl::StrCat("rolled back from #", parent.id, ", after ", alike, " like failures"));
  }
  // Every other call, since it may be the lessons that are needed.
  if (alike < kLikeFailuresToRefresh || alike % 2 != 0) return;
  expansion.set_fresh(true);
  expansion.clear_inspiration_ids();
  absl::StrAppend(expansion.mutable_reason(), "; with a fresh context");
}

const Monitor& Recovery::monitor(int population) const {
  return monitors_.at(monitors_.contains(population) ? population : 0);
}

// Its nearest sound ancestor. While nothing has passed, the first that failed in the same way, so
// that what was mended before that stays mended.
const Node& Recovery::BeforeFailure(const Node& failed) const {
  const Node* node = &failed;
  for (int up = 0; up < kLongestRollback && node->outcome == Outcome::kFailed; ++up) {
    const Node& parent = history_[node->parent_id];
    const bool other_failure =
        parent.outcome == Outcome::kFailed && !odds_.FailedAlike(parent.id, node->id);
    if (parent.outcome == Outcome::kUnusable || (other_failure && !history_.best().passed())) break;
    node = &parent;
  }
  return *node;
}

}  // namespace coppice

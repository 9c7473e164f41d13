#include "server/policies/chooser.h"

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "server/policies/draw.h"

namespace coppice {

std::unique_ptr<Chooser> Chooser::For(const v1::Problem& problem) {
  std::unique_ptr<Chooser> chooser(new Chooser(problem));
  return chooser->policy_ == nullptr ? nullptr : std::move(chooser);
}

Chooser::Chooser(const v1::Problem& problem)
    : settings_(problem.search()),
      inspirations_(problem.prompt().inspirations()),
      max_size_bytes_(problem.candidate().max_size_bytes()),
      seeks_approaches_(problem.approaches().distinct() > 1),
      unfinished_(history_),
      recovery_(history_),
      policy_(MakePolicy({settings_, history_, recovery_.odds()})) {}

void Chooser::Observe(const Node& node, const Traits& traits) {
  const Step step = {
      .id = node.id,
      .parent_id = node.parent_id,
      .outcome = node.outcome,
      .fitness = node.fitness,
      .signature = node.outcome == Outcome::kFailed ? static_cast<uint64_t>(node.id) + 1 : 0,
      .seed = node.seed};
  Observe(node, traits, step, false);
}

void Chooser::Observe(const Node& node, const Traits& traits, const Step& step, bool forgiven) {
  if (node.passed() && !history_.best().passed()) first_size_bytes_ = node.size_bytes;
  if (!node.seed) ++asked_;
  history_.Add(node);
  recovery_.Observe(node, step, forgiven);
  if (!policy_->TakesUnfinished()) unfinished_.Observe(node);
  policy_->Observe(node, traits);
}

void Chooser::CountInFlight(const v1::Expansion& expansion, int change) {
  asked_ += change;
  unfinished_.CountInFlight(expansion, change);
  if (expansion.policy() == settings_.policy()) policy_->CountInFlight(expansion, change);
}

v1::Expansion Chooser::Next(const Turn& turn, Likeness likeness) const {
  std::optional<v1::Expansion> unfinished =
      policy_->TakesUnfinished() ? std::nullopt : unfinished_.Next(turn);
  v1::Expansion expansion = unfinished ? *std::move(unfinished) : policy_->Next(turn);
  expansion.set_policy(settings_.policy());
  recovery_.Steer(expansion);
  const Node& parent = history_[ParentOf(expansion)];
  if (expansion.operator_() == v1::OPERATOR_UNSPECIFIED)
    expansion.set_operator_(OperatorFor(parent, turn.random));

  if (expansion.operator_() == v1::OPERATOR_DRAFT) expansion.clear_parent_ids();

  const bool needs_donor =
      expansion.operator_() == v1::OPERATOR_CROSS && expansion.parent_ids_size() == 1;
  std::vector<int64_t> shown = Unlike(expansion, inspirations_ + (needs_donor ? 1 : 0), likeness);
  if (needs_donor && shown.empty()) {
    expansion.set_operator_(v1::OPERATOR_EDIT);
  } else if (needs_donor) {
    expansion.add_parent_ids(shown.front());
    shown.erase(shown.begin());
  }
  std::ranges::sort(shown, {}, [&](int64_t id) { return Ranked::Of(history_[id]); });
  expansion.mutable_inspiration_ids()->Assign(shown.begin(), shown.end());
  return expansion;
}

std::vector<int64_t> Chooser::Unlike(const v1::Expansion& expansion, int most,
                                     Likeness likeness) const {
  std::vector<int64_t> shown;
  for (const int64_t id : expansion.inspiration_ids()) {
    if (std::ssize(shown) == most) break;
    const auto is_like = [&](int64_t other) {
      return other == id || likeness(other, id) >= settings_.proximity().near();
    };
    if (history_[id].size_bytes <= kMaxInspirationBytes &&
        std::ranges::none_of(expansion.parent_ids(), is_like) &&
        std::ranges::none_of(shown, is_like))
      shown.push_back(id);
  }
  return shown;
}

v1::Operator Chooser::OperatorFor(const Node& parent, absl::BitGenRef random) const {
  if (parent.outcome == Node::Outcome::kUnusable) return v1::OPERATOR_DRAFT;
  if (parent.outcome == Node::Outcome::kFailed) return v1::OPERATOR_REPAIR;
  if (parent.outcome == Node::Outcome::kPartial) return v1::OPERATOR_EXTEND;
  const v1::OperatorWeights& chosen = settings_.operators();
  std::array weights = {chosen.edit(), chosen.rewrite(), chosen.cross(), chosen.simplify()};
  if (!settings_.has_operators()) {
    if (asked_ == 0) return v1::OPERATOR_EDIT;
    // An edit seldom changes the method.
    if (seeks_approaches_ && absl::Bernoulli(random, 1.0 / 3)) return v1::OPERATOR_DRAFT;
    const bool bloated =
        parent.size_bytes > 2 * first_size_bytes_ ||
        (max_size_bytes_ > 0 && 5 * int64_t{parent.size_bytes} > 4 * max_size_bytes_);
    weights = {8, 1, 1, bloated ? 1.0 : 0.0};
  }
  constexpr std::array kOperators = {v1::OPERATOR_EDIT, v1::OPERATOR_REWRITE, v1::OPERATOR_CROSS,
                                     v1::OPERATOR_SIMPLIFY};
  return *DrawBy(kOperators, random,
                 [&](v1::Operator /*each*/, int index) { return weights[index]; });
}

std::vector<Group> Chooser::Groups() const {
  std::vector<Group> groups = policy_->Groups();
  for (Group& group : groups) {
    std::ranges::sort(group.members, std::greater<>(), [&](const v1::Member& member) {
      const Node& node = history_[member.candidate_id()];
      return std::tuple(node.passed(), node.fitness, -node.id);
    });
  }
  return groups;
}

}  // namespace coppice

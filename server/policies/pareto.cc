// Keeps a front, after GEPA, and draws parents from it by how much they win.
//
// With several objectives, the front is the nodes that no other matches in all of them. With one,
// it is those that are best on some case, less those whose wins are all shared; the score itself
// counts as a case, so the best node is always there.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "server/policies/draw.h"
#include "server/policies/policy.h"

namespace coppice {
namespace {

// Beyond this, a front of several objectives drops its oldest member that wins none.
constexpr size_t kLargestFront = 1000;
constexpr int kDonorsDrawn = 6;

class Pareto : public Policy {
 public:
  explicit Pareto(const Setup& setup) : history_(setup.history) {}

  void Observe(const Node& node, const Traits& traits) override {
    if (!node.passed()) return;
    by_objectives_ = traits.objectives.size() > 1;
    Member member = {node.id, traits.objectives};
    if (by_objectives_) {
      if (std::ranges::any_of(front_, [&](const Member& other) { return Beats(other, member); }))
        return;
      Drop([&](const Member& other) { return Covers(member, other); });
    } else {
      member.values.insert(member.values.end(), traits.cases.begin(), traits.cases.end());
    }
    Join(std::move(member));
    by_objectives_ ? Thin() : DropShared();
  }

  v1::Expansion Next(const Turn& turn) const override {
    const auto wins = [&](const Member& member, int /*index*/) {
      // One that wins no objective is still a trade-off that no other offers.
      return static_cast<double>(member.wins.size()) +
             (by_objectives_
                  ? static_cast<double>(bars_.size()) / static_cast<double>(front_.size())
                  : 0);
    };
    const Member& parent = *DrawBy(front_, turn.random, [&](const Member& member, int index) {
      const auto busy = in_flight_.find(member.id);
      return wins(member, index) * history_[member.id].novelty /
             (busy == in_flight_.end() ? 1 : 1 + busy->second);
    });
    v1::Expansion expansion =
        Expand(parent.id, "on a front of ", front_.size(), ", ", PlaceOf(parent));
    for (int i = 0; i < kDonorsDrawn; ++i)
      expansion.add_inspiration_ids(DrawBy(front_, turn.random, wins)->id);
    return expansion;
  }

  void CountInFlight(const v1::Expansion& expansion, int change) override {
    if ((in_flight_[ParentOf(expansion)] += change) == 0) in_flight_.erase(ParentOf(expansion));
  }

  std::vector<Group> Groups() const override {
    Group front = {"front", by_objectives_ ? "by objectives" : "by cases"};
    for (const Member& member : front_) front.Add(member.id, PlaceOf(member));
    return {front};
  }

 private:
  struct Member {
    int64_t id = 0;
    // The score first.
    std::vector<double> values;
    // The indexes of the values in which no member is better.
    std::vector<size_t> wins;
  };

  // The best value so far, and how many members have it.
  struct Bar {
    double value = kWorst;
    int holders = 0;
  };

  bool Covers(const Member& a, const Member& b) const {
    return std::ranges::equal(a.values, b.values, std::greater_equal<>());
  }

  // Of two with the same values, the tie-break and then the newer stays.
  bool Beats(const Member& old, const Member& newcomer) const {
    return Covers(old, newcomer) && (old.values != newcomer.values ||
                                     history_[old.id].fitness > history_[newcomer.id].fitness);
  }

  void Join(Member member) {
    bars_.resize(std::max(bars_.size(), member.values.size()));
    bool raised = false;
    for (size_t i = 0; i < member.values.size(); ++i) {
      if (member.values[i] < bars_[i].value || (i > 0 && member.values[i] == kWorst)) continue;
      if (member.values[i] > bars_[i].value) {
        bars_[i] = {member.values[i]};
        raised = true;
      }
      ++bars_[i].holders;
      member.wins.push_back(i);
    }
    if (raised) {
      for (Member& other : front_)
        std::erase_if(other.wins, [&](size_t i) { return other.values[i] < bars_[i].value; });
    }
    const Ranked ranked = Ranked::Of(history_[member.id]);
    front_.insert(
        std::ranges::find_if(
            front_, [&](const Member& other) { return Ranked::Of(history_[other.id]) > ranked; }),
        std::move(member));
  }

  // Worst first, so that of two that share all their wins the better stays.
  template <typename Test>
  void Drop(const Test& unwanted) {
    for (auto at = front_.begin(); at != front_.end();) {
      if (unwanted(*at)) {
        for (const size_t i : at->wins) --bars_[i].holders;
        at = front_.erase(at);
      } else {
        ++at;
      }
    }
  }

  void DropShared() {
    Drop([&](const Member& member) {
      return &member != &front_.back() &&
             std::ranges::all_of(member.wins, [&](size_t i) { return bars_[i].holders > 1; });
    });
  }

  void Thin() {
    if (front_.size() <= kLargestFront) return;
    const int64_t dropped =
        std::ranges::min_element(front_.begin(), front_.end() - 1, {}, [](const Member& member) {
          return std::pair(member.wins.size(), member.id);
        })->id;
    Drop([&](const Member& member) { return member.id == dropped; });
  }

  std::string PlaceOf(const Member& member) const {
    if (by_objectives_)
      return absl::StrCat("best in ", member.wins.size(), " of ", bars_.size(), " objectives");
    const auto cases = std::ranges::count_if(member.wins, [](size_t i) { return i > 0; });
    return bars_.size() == 1 ? "the best score"
                             : absl::StrCat("best on ", cases, " of ", bars_.size() - 1, " cases");
  }

  const History& history_;
  bool by_objectives_ = false;
  // Worst first.
  std::vector<Member> front_;
  std::vector<Bar> bars_;
  absl::flat_hash_map<int64_t, int> in_flight_;
};

}  // namespace

std::unique_ptr<Policy> MakePareto(const Setup& setup) { return std::make_unique<Pareto>(setup); }

}  // namespace coppice

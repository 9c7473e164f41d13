// The default. It climbs from the best node while that pays. When that line stalls, it opens
// another, which sets out on a detour and is shown nothing of the rest. A challenger goes on while
// it gains, and takes the lead if it passes the leader. Failures are repaired where that has paid
// as well as a new edit, and gains that were found side by side are crossed.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "server/policies/draw.h"
#include "server/policies/line.h"
#include "server/policies/policy.h"

namespace coppice {
namespace {

// The constants were tuned on the landscapes of tests/simulation.

// The leader has stalled after this many results with no real gain, or after this many times its
// usual wait for one, whichever is more.
constexpr double kPatience = 25;
constexpr double kUsualWaits = 5;
constexpr int kChallengerPatience = 20;
// Of the calls, while the leader is stalled. It fades as challengers keep losing.
constexpr double kChallengerShare = 0.9;
constexpr double kFadeForEachLoss = 0.1;
constexpr double kCallsToOpen = 40;
// Other candidates cost tokens, and draw a model away from the best.
constexpr double kShareShownOthers = 0.3;
constexpr int kInFlightForEachLine = 32;
constexpr int kCallsForEachDonor = 4;
constexpr size_t kChampionsKept = 8;

// How often one kind of call has passed, and has then gained. Old results fade.
struct Record {
  double calls = 0;
  double passes = 0;
  double gains = 0;

  void Add(bool passed, bool gained) {
    constexpr double kKept = 0.99;
    calls = calls * kKept + 1;
    passes = passes * kKept + (passed ? 1 : 0);
    gains = gains * kKept + (gained ? 1 : 0);
  }
};

class Auto : public Policy {
 public:
  explicit Auto(const Setup& setup) : history_(setup.history), odds_(setup.odds) {
    lines_.try_emplace(1, history_, Node(), 0);
  }

  void Observe(const Node& node, const Traits& /*traits*/) override {
    const bool record = node.passed() && node.fitness > Leader().fitness();
    const int number = Open(node);
    if (number != leader_ && !challengers_.contains(number) && !record) return;
    Line& line = lines_.at(number);
    if (!node.seed && !node.detour)
      (node.made_by == v1::OPERATOR_REPAIR ? repairs_ : edits_)
          .Add(node.passed(), node.passed() && node.fitness > line.fitness());
    line.Observe(node, record);
    if (number == leader_) return;
    if (record) {
      challengers_.erase(number);
      Retire(std::exchange(leader_, number));
      lost_in_a_row_ = 0;
    } else if (line.idle() >= kChallengerPatience) {
      challengers_.erase(number);
      Retire(number);
      ++lost_in_a_row_;
    }
  }

  v1::Expansion Next(const Turn& turn) const override {
    absl::BitGenRef random = turn.random;
    const double stall = Stall();
    const bool crowded = InFlight(leader_) >= kInFlightForEachLine;
    const double share =
        stall < 1 ? 0 : kChallengerShare / (1 + kFadeForEachLoss * lost_in_a_row_ / stall);
    if (!crowded && !absl::Bernoulli(random, share)) return Continue(leader_, turn);
    if (const int number = IdlestChallenger();
        number != 0 && InFlight(number) < kInFlightForEachLine)
      return Continue(number, turn);
    if (turn.calls_left < kCallsToOpen) return Continue(leader_, turn);
    return SetOut(NextNumber());
  }

  void CountInFlight(const v1::Expansion& expansion, int change) override {
    const auto count = [&](auto& counts, auto key) {
      if ((counts[key] += change) == 0) counts.erase(key);
    };
    count(in_flight_, expansion.population());
    for (const int64_t id : expansion.parent_ids()) count(in_use_, id);
  }

  std::vector<Group> Groups() const override {
    std::vector<Group> groups;
    for (const auto& [number, line] : lines_) {
      const char* state = number == leader_ ? (Stall() >= 1 ? "leading, stalled" : "leading")
                          : !challengers_.contains(number) ? "retired"
                          : line.on_detour()               ? "on a detour"
                                                           : "climbing";
      Group& group =
          groups.emplace_back(Group{absl::StrCat("line ", number),
                                    absl::StrCat(state, ", results: ", line.results()), number});
      if (line.head() != 0) group.Add(line.head(), "head");
      for (const Ranked& other : line.others()) group.Add(other.id);
    }
    return groups;
  }

 private:
  const Line& Leader() const { return lines_.at(leader_); }

  int InFlight(int number) const {
    const auto found = in_flight_.find(number);
    return found == in_flight_.end() ? 0 : found->second;
  }

  int InUse(int64_t id) const {
    const auto found = in_use_.find(id);
    return found == in_use_.end() ? 0 : found->second;
  }

  // From 1 on, the leader has stalled.
  double Stall() const {
    return Leader().idle() / std::max(kPatience, kUsualWaits * Leader().gap());
  }

  // Short and long in turn, since a step may be a new algorithm or a new digit.
  static int DetourSteps(int number) {
    constexpr std::array kSteps = {6, 3, 12, 1};
    return kSteps[(number + 2) % kSteps.size()];
  }

  // The number of the node's line, which is made if this is its first result. A node that no line
  // asked for, such as a seed, goes to the leader.
  int Open(const Node& node) {
    if (node.population == 0) return leader_;
    if (lines_
            .try_emplace(node.population, history_,
                         node.made_by == v1::OPERATOR_DRAFT ? Node() : history_[node.parent_id],
                         DetourSteps(node.population))
            .second)
      challengers_.insert(node.population);
    return node.population;
  }

  void Retire(int number) {
    Line& line = lines_.at(number);
    if (line.head() != 0) KeepBest(champions_, history_[line.head()], kChampionsKept);
    line.Rest();
  }

  // One whose first result is still to come counts too. 0 when there is none.
  int IdlestChallenger() const {
    int idlest = 0;
    const auto consider = [&](int number) {
      if (idlest == 0 || InFlight(number) < InFlight(idlest)) idlest = number;
    };
    for (const int number : challengers_) consider(number);
    for (const auto& [number, count] : in_flight_) {
      if (number != 0 && !lines_.contains(number)) consider(number);
    }
    return idlest;
  }

  int NextNumber() const {
    return 1 +
           std::max(lines_.rbegin()->first, in_flight_.empty() ? 0 : in_flight_.rbegin()->first);
  }

  // Most lines set out from the best node. Some start afresh, and some from the least crowded of
  // the earlier lines' results.
  v1::Expansion SetOut(int number) const {
    const int kind = (number - 2) % 5;
    int64_t origin = Leader().head();
    if (kind == 2) {
      origin = 0;
    } else if (kind == 4 && !champions_.empty()) {
      origin = std::ranges::max(champions_, {}, [&](const Ranked& each) {
                 return history_[each.id].novelty;
               }).id;
    }
    v1::Expansion expansion = Expand(origin, "line ", number, " sets out, since line ", leader_,
                                     Stall() >= 1 ? " has stalled" : " has workers enough");
    expansion.set_population(number);
    expansion.set_detour(true);
    if (origin != 0) expansion.set_operator_(v1::OPERATOR_REWRITE);
    return expansion;
  }

  v1::Expansion Continue(int number, const Turn& turn) const {
    const auto found = lines_.find(number);
    if (found == lines_.end() || found->second.head() == 0) return SetOut(number);
    const Line& line = found->second;
    v1::Expansion expansion;
    if (line.on_detour()) {
      expansion = Expand(line.head(), "line ", number,
                         " is on a detour, and keeps a step even if it is worse");
      expansion.set_detour(true);
    } else {
      expansion = Improve(number, line, turn);
    }
    expansion.set_population(number);
    return expansion;
  }

  v1::Expansion Improve(int number, const Line& line, const Turn& turn) const {
    for (const int64_t donor : line.donors()) {
      if (InUse(donor) >= kCallsForEachDonor) continue;
      v1::Expansion expansion =
          Expand(line.head(), "the best of line ", number, " lacks the gain of #", donor);
      expansion.add_parent_ids(donor);
      expansion.set_operator_(v1::OPERATOR_CROSS);
      return expansion;
    }
    if (line.failure() != 0 && InUse(line.failure()) == 0 &&
        IsPromising(history_[line.failure()], line, turn))
      return Expand(line.failure(), "a promising failure of line ", number);
    v1::Expansion expansion = Expand(line.head(), "the best of line ", number,
                                     number == leader_ ? ", which leads" : ", which may catch up");
    if (absl::BitGenRef random = turn.random; absl::Bernoulli(random, kShareShownOthers)) {
      if (number == leader_) Shortlist(champions_, random, expansion);
      Shortlist(line.others(), random, expansion);
    }
    return expansion;
  }

  // Gains are rare, so their rate is drawn towards that of edits. Passes tell sooner.
  bool IsPromising(const Node& failure, const Line& line, const Turn& turn) const {
    if (!odds_.Pays(failure.id)) return false;
    if (failure.fitness > line.fitness()) return true;
    constexpr double kPriorPasses = 10;
    const double edits_gain = (edits_.gains + 1) / (edits_.passes + kPriorPasses);
    const double repairs_gain =
        (repairs_.gains + kPriorPasses * edits_gain) / (repairs_.passes + kPriorPasses);
    absl::BitGenRef random = turn.random;
    return repairs_gain * (repairs_.passes + 2) / (repairs_.calls + 2) >=
               edits_gain * (edits_.passes + 1) / (edits_.calls + 1) ||
           absl::Bernoulli(random, 0.1);
  }

  const History& history_;
  const RepairOdds& odds_;
  std::map<int, Line> lines_;
  int leader_ = 1;
  std::set<int> challengers_;
  int lost_in_a_row_ = 0;
  // The heads of retired lines.
  Ranking champions_;
  Record edits_;
  Record repairs_;
  // By line; and by the last parent.
  std::map<int, int> in_flight_;
  absl::flat_hash_map<int64_t, int> in_use_;
};

}  // namespace

std::unique_ptr<Policy> MakeAuto(const Setup& setup) { return std::make_unique<Auto>(setup); }

}  // namespace coppice

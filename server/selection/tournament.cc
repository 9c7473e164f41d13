// After Co-Scientist and Robin: matches of two, then debates among the leaders. Each match is
// judged in both orders, so a judge that goes by position gives a draw.

#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "base/limits.h"
#include "base/text.h"
#include "server/selection/ratings.h"
#include "server/selection/selector.h"

namespace coppice {
namespace {

using Pair = std::pair<size_t, size_t>;

constexpr int kMatchesForEach = 2;
// Below this chance of being better than the leader, a finalist is out of the running.
constexpr double kNoChance = 0.025;
constexpr size_t kFewestCriticisms = 3;

class Table {
 public:
  Table(const v1::Tournament& settings, Contest& contest)
      : settings_(settings), contest_(contest), players_(contest.finalists) {
    for (v1::Finalist& player : players_) {
      player.clear_rating();
      player.mutable_rating()->set_elo(kFirstElo);
    }
    Fit();
  }

  // Each step is false while it waits for judges.

  bool PlayRounds() {
    const size_t most =
        settings_.matches() > 0 ? settings_.matches() : kMatchesForEach * players_.size();
    for (int round = 0; matches_ < most && !IsSettled(); ++round) {
      // Everyone plays at first. Then smaller rounds let each result steer the next.
      const size_t size = std::max<size_t>(players_.size() / (round == 0 ? 2 : 4), 1);
      if (!Play(Draw(std::min(size, most - matches_)), 0)) return false;
    }
    return true;
  }

  bool Debate() {
    const std::vector<size_t> order = Order();
    std::vector<Pair> pairs;
    for (size_t a = 0; a < std::min<size_t>(settings_.debaters(), order.size()); ++a) {
      for (size_t b = 0; b < a; ++b) pairs.emplace_back(std::minmax(order[a], order[b]));
    }
    debates_ = pairs.size();
    return Play(pairs, settings_.turns());
  }

  bool Review() {
    if (!settings_.meta_review() || criticisms_.size() < kFewestCriticisms) return true;
    criticisms_.resize(std::min<size_t>(criticisms_.size(), kMaxCriticisms));
    const v1::Trial* review = contest_.evidence.MetaReview(settings_.judge(), criticisms_);
    if (review != nullptr) advice_ = review->advice();
    return review != nullptr;
  }

  void Conclude() {
    const std::vector<size_t> order = Order();
    const v1::Rating& rating = players_[order[0]].rating();
    contest_.findings.push_back(
        absl::StrFormat("tournament: #%d won %d of its %d judgements; of %d matches, %d had a "
                        "debate, and in %d the two orders disagreed",
                        players_[order[0]].candidate_id(), rating.wins(),
                        rating.wins() + rating.losses(), matches_, debates_, splits_));
    if (!advice_.empty())
      contest_.findings.push_back("meta-review: " + OneLine(advice_, kMaxLessonBytes));
    if (games_.empty()) {
      contest_.cautions.emplace_back("no judge gave an answer that could be counted");
    } else if (2 * splits_ > matches_) {
      contest_.cautions.emplace_back(
          "in most matches the judge went by the order shown, so the ranking says little");
    }
    std::vector<v1::Finalist> ranked;
    for (const size_t player : order) ranked.push_back(players_[player]);
    players_ = ranked;
  }

 private:
  void Fit() {
    // In a large field, the usual amount would outweigh the games.
    strengths_.emplace(players_.size(), games_,
                       std::min(kUsualRegularisation, 1 / static_cast<double>(players_.size())));
    for (size_t i = 0; i < players_.size(); ++i) {
      players_[i].mutable_rating()->set_strength((*strengths_)[i]);
      *players_[i].mutable_rating()->mutable_interval() = strengths_->IntervalOf(i);
    }
    leader_ = Order()[0];
  }

  // Rounded, so that equal records stay in the order that they came in.
  std::vector<size_t> Order() const {
    std::vector<size_t> order(players_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater<>(),
                             [&](size_t i) { return std::lround((*strengths_)[i] * 1e6); });
    return order;
  }

  // That it is better than the leader. The leader's own is a half.
  double ChanceOf(size_t player) const {
    if (player == leader_) return 0.5;
    const double gap = (*strengths_)[leader_] - (*strengths_)[player];
    return std::erfc(gap / std::sqrt(2 * strengths_->VarianceOfGap(leader_, player))) / 2;
  }

  bool IsSettled() const {
    for (size_t i = 0; i < players_.size(); ++i) {
      if (i != leader_ && ChanceOf(i) >= kNoChance) return false;
    }
    return true;
  }

  // A match tells most when its result is open, little is known of the gap, both may yet win, and
  // they are alike enough to compare. A judge tends to repeat itself, so a return match tells less.
  double WorthOf(const Pair& pair) {
    const auto [a, b] = pair;
    const double odds = 1 / (1 + std::exp((*strengths_)[b] - (*strengths_)[a]));
    const auto [likeness, is_new] = likeness_.try_emplace(pair);
    if (is_new)
      likeness->second = contest_.likeness(players_[a].candidate_id(), players_[b].candidate_id());
    return odds * (1 - odds) * strengths_->VarianceOfGap(a, b) * ChanceOf(a) * ChanceOf(b) *
           (1 + likeness->second / 2) / (1 + met_[pair]);
  }

  // No one plays twice in a round.
  std::vector<Pair> Draw(size_t count) {
    std::vector<std::pair<int64_t, Pair>> offers;
    for (size_t a = 0; a < players_.size(); ++a) {
      for (size_t b = a + 1; b < players_.size(); ++b)
        offers.emplace_back(-std::lround(WorthOf({a, b}) * 1e9), Pair(a, b));
    }
    std::ranges::sort(offers);
    std::vector<bool> busy(players_.size());
    std::vector<Pair> pairs;
    for (const auto& [worth, pair] : offers) {
      if (pairs.size() == count || busy[pair.first] || busy[pair.second]) continue;
      busy[pair.first] = busy[pair.second] = true;
      pairs.push_back(pair);
    }
    return pairs;
  }

  bool Play(const std::vector<Pair>& pairs, int turns) {
    for (const Pair& pair : pairs) {
      const int64_t a = players_[pair.first].candidate_id();
      const int64_t b = players_[pair.second].candidate_id();
      const int number = turns > 0 ? 0 : met_[pair]++;
      const v1::Trial* there = contest_.evidence.Compare(settings_.judge(), {a, b}, number, turns);
      const v1::Trial* back = contest_.evidence.Compare(settings_.judge(), {b, a}, number, turns);
      if (there != nullptr && back != nullptr) Score(pair, {there, back});
    }
    Fit();
    return !contest_.evidence.waiting();
  }

  void Score(const Pair& pair, std::initializer_list<const v1::Trial*> judgements) {
    ++matches_;
    int won = 0;
    int lost = 0;
    for (const v1::Trial* judgement : judgements) {
      if (judgement->chosen_id() == 0) continue;
      const bool first = judgement->chosen_id() == players_[pair.first].candidate_id();
      ++(first ? won : lost);
      games_.push_back(first ? Game{pair.first, pair.second} : Game{pair.second, pair.first});
      if (!judgement->criticism().empty()) criticisms_.push_back(judgement->criticism());
    }
    if (won + lost == 0) return;
    if (won == lost) ++splits_;
    v1::Rating& a = *players_[pair.first].mutable_rating();
    v1::Rating& b = *players_[pair.second].mutable_rating();
    const double shift = EloShift(a.elo(), b.elo(), static_cast<double>(won) / (won + lost));
    const auto book = [](v1::Rating& rating, double points, int wins, int losses) {
      rating.set_elo(rating.elo() + points);
      rating.set_wins(rating.wins() + wins);
      rating.set_losses(rating.losses() + losses);
    };
    book(a, shift, won, lost);
    book(b, -shift, lost, won);
  }

  const v1::Tournament& settings_;
  Contest& contest_;
  std::vector<v1::Finalist>& players_;
  std::vector<Game> games_;
  std::optional<Strengths> strengths_;
  size_t leader_ = 0;
  std::map<Pair, int> met_;
  std::map<Pair, double> likeness_;
  std::vector<std::string> criticisms_;
  std::string advice_;
  size_t matches_ = 0;
  size_t debates_ = 0;
  size_t splits_ = 0;
};

}  // namespace

void SelectByTournament(const v1::Selector& settings, Contest& contest) {
  if (contest.finalists.size() == 1) {
    contest.findings.emplace_back("tournament: one finalist was left, so no judge was asked");
    return;
  }
  Table table(settings.tournament(), contest);
  if (table.PlayRounds() && table.Debate() && table.Review()) table.Conclude();
}

}  // namespace coppice

// Descends from the root by
//   Q + exploration * prior * sqrt(the parent's visits) / (1 + own visits),
// where Q is a branch's rank among its siblings by the best node in it, and the prior is its share
// of their novelty. It stops and widens where a node has had few children for its visits. Failed
// children never join the tree, and a branch that keeps falling short of its parent is pruned.
#include <cmath>

#include "server/policies/descent.h"

namespace coppice {
namespace {

// A node may have kWidth * visits^0.5 children while none has bettered it.
constexpr double kWidth = 4;
// The same once one has.
constexpr double kWidthWhenBettered = 0.25;
constexpr int64_t kVisitsToPrune = 4;

class Puct : public Descent {
 public:
  explicit Puct(const Setup& setup) : Descent(setup), exploration_(setup.settings.exploration()) {}

  v1::Expansion Next(const Turn& turn) const override {
    for (int64_t id = Descend(0);;) {
      const Branch& branch = At(id);
      const double width = branch.best.id == id ? kWidth : kWidthWhenBettered;
      if (static_cast<double>(branch.wider.results) <
          width * std::sqrt(static_cast<double>(branch.visits())))
        return Widen(id, turn, "it may have another child");
      const int64_t next = Descend(id);
      if (next == 0) return Widen(id, turn, "it has no branch left to follow");
      id = next;
    }
  }

 private:
  bool IsPruned(int64_t id, int64_t above) const {
    return above != 0 && At(id).visits() > kVisitsToPrune &&
           At(id).best.fitness < history_[above].fitness;
  }

  // 0 when all its branches are pruned.
  int64_t Descend(int64_t id) const {
    const auto& below = At(id).below;
    double novelty = 0;
    for (const int64_t child : below) novelty += history_[child].novelty;
    const double bonus = exploration_ * std::sqrt(static_cast<double>(At(id).visits())) / novelty;
    double highest = kWorst;
    int64_t chosen = 0;
    double place = 0;
    for (const int64_t child : below) {
      const double bound = 1 / ++place + bonus * history_[child].novelty /
                                             static_cast<double>(1 + At(child).visits());
      if (bound <= highest || IsPruned(child, id)) continue;
      highest = bound;
      chosen = child;
    }
    return chosen;
  }

  const double exploration_;
};

}  // namespace

std::unique_ptr<Policy> MakePuct(const Setup& setup) { return std::make_unique<Puct>(setup); }

}  // namespace coppice

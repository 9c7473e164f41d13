// Adaptive branching, after TreeQuest's AB-MCTS-A. At each node, Thompson sampling chooses between
// a new child and going deeper, and then among the children. Posteriors are Beta, from Beta(0.5,
// 0.5).
#include "absl/random/beta_distribution.h"
#include "server/policies/descent.h"

namespace coppice {
namespace {

class AbMcts : public Descent {
 public:
  explicit AbMcts(const Setup& setup) : Descent(setup) {}

  v1::Expansion Next(const Turn& turn) const override {
    for (int64_t id = DrawChild(0, turn);; id = DrawChild(id, turn)) {
      const Branch& branch = At(id);
      if (branch.below.empty()) return Widen(id, turn, "it has no child yet");
      if (Draw(branch.wider, turn) > Draw(branch.deeper, turn))
        return Widen(id, turn, "going wider drew more than going deeper");
    }
  }

 private:
  static double Draw(const Tally& tally, const Turn& turn) {
    absl::BitGenRef random = turn.random;
    return absl::beta_distribution<double>(
        0.5 + tally.reward, 0.5 + static_cast<double>(tally.results) - tally.reward)(random);
  }

  int64_t DrawChild(int64_t id, const Turn& turn) const {
    double highest = kWorst;
    int64_t chosen = 0;
    for (const int64_t child : At(id).below) {
      const Branch& branch = At(child);
      const double drawn =
          Draw({branch.visits(), branch.reward + branch.wider.reward + branch.deeper.reward}, turn);
      if (drawn <= highest) continue;
      highest = drawn;
      chosen = child;
    }
    return chosen;
  }
};

}  // namespace

std::unique_ptr<Policy> MakeAbMcts(const Setup& setup) { return std::make_unique<AbMcts>(setup); }

}  // namespace coppice

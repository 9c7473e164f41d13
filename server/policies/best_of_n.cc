// Independent samples, after Trae Agent: every candidate is made from a seed, and its generator is
// told nothing of the others. Several seeds take turns.
#include "server/policies/policy.h"

namespace coppice {
namespace {

constexpr size_t kSamplesListed = 100;

class BestOfN : public Policy {
 public:
  explicit BestOfN(const Setup& setup) : history_(setup.history) {}

  void Observe(const Node& node, const Traits& /*traits*/) override {
    if (node.seed && node.outcome != Node::Outcome::kUnusable) seeds_.push_back(node.id);
    if (!node.seed) ++samples_;
    if (node.passed()) KeepBest(best_, node, kSamplesListed);
  }

  v1::Expansion Next(const Turn& /*turn*/) const override {
    const int64_t seed = seeds_.empty() ? 0 : seeds_[samples_ % seeds_.size()];
    v1::Expansion expansion = Expand(seed, "independent sample ", samples_ + 1);
    if (history_[seed].passed()) expansion.set_operator_(v1::OPERATOR_EDIT);
    expansion.set_fresh(true);
    return expansion;
  }

  void CountInFlight(const v1::Expansion& /*expansion*/, int change) override {
    samples_ += change;
  }

  std::vector<Group> Groups() const override {
    Group pool = {"pool", "the best samples"};
    for (const Ranked& sample : best_) pool.Add(sample.id);
    return {pool};
  }

  bool TakesUnfinished() const override { return true; }

 private:
  const History& history_;
  std::vector<int64_t> seeds_;
  Ranking best_;
  // Those in flight too.
  int64_t samples_ = 0;
};

}  // namespace

std::unique_ptr<Policy> MakeBestOfN(const Setup& setup) { return std::make_unique<BestOfN>(setup); }

}  // namespace coppice

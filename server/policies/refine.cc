// One line of work that waits for each verdict. It repairs a failure while that is likely to
// pay, and after a regression goes back to the best, so that errors do not pile up.
#include <utility>

#include "server/policies/policy.h"

namespace coppice {
namespace {

constexpr int kSetbacksForAStep = 2;

class Refine : public Policy {
 public:
  explicit Refine(const Setup& setup) : history_(setup.history), odds_(setup.odds) {}

  void Observe(const Node& node, const Traits& /*traits*/) override {
    if (node.passed()) {
      latest_ = node.id;
      failure_ = partial_ = setbacks_ = 0;
    } else if (node.outcome == Node::Outcome::kPartial) {
      partial_ = node.id;
      failure_ = setbacks_ = 0;
    } else if (node.outcome == Node::Outcome::kFailed || failure_ != 0 || partial_ != 0) {
      if (node.outcome == Node::Outcome::kFailed) failure_ = node.id;
      if (partial_ != 0 && ++setbacks_ > kSetbacksForAStep) StepBack();
      if (failure_ != 0 && history_.best().passed() && !odds_.Pays(failure_))
        latest_ = std::exchange(failure_, 0);
    }
  }

  v1::Expansion Next(const Turn& /*turn*/) const override {
    if (failure_ != 0) return Expand(failure_, "the last attempt failed");
    if (partial_ != 0) return Expand(partial_, "it is right so far, and unfinished");
    const Node& best = history_.best();
    if (!best.passed()) return Expand(0, "there is nothing to build on yet");
    if (latest_ == best.id) return Expand(best.id, "the best so far");
    return Expand(best.id, "rolled back to the best, since #", latest_,
                  history_[latest_].passed() ? " was worse" : " is unlikely to be mended");
  }

  void CountInFlight(const v1::Expansion& /*expansion*/, int change) override {
    in_flight_ += change;
  }

  std::vector<Group> Groups() const override {
    Group line = {"line 1", failure_ != 0   ? "repairing"
                            : partial_ != 0 ? "extending"
                                            : "improving"};
    if (history_.best().passed()) line.Add(history_.best().id, "best");
    if (partial_ != 0) line.Add(partial_, "unfinished");
    if (failure_ != 0) line.Add(failure_, "failed");
    return {line};
  }

  bool TakesUnfinished() const override { return true; }
  bool IsReady() const override { return in_flight_ == 0; }

 private:
  // From a partial node to the one before it, or to the best.
  void StepBack() {
    failure_ = setbacks_ = 0;
    const Node& earlier = history_[history_[partial_].parent_id];
    if (earlier.outcome == Node::Outcome::kPartial) {
      partial_ = earlier.id;
    } else if (history_.best().passed()) {
      partial_ = 0;
    }
  }

  const History& history_;
  const RepairOdds& odds_;
  int64_t latest_ = 0;
  int64_t failure_ = 0;
  int64_t partial_ = 0;
  int setbacks_ = 0;
  int in_flight_ = 0;
};

}  // namespace

std::unique_ptr<Policy> MakeRefine(const Setup& setup) { return std::make_unique<Refine>(setup); }

}  // namespace coppice

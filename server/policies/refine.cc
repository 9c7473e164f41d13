// One line of work that waits for each verdict. It follows up a failure or an unfinished step a few
// times, and after a regression goes back to the best, so that errors do not pile up.
#include "server/policies/policy.h"

namespace coppice {
namespace {

constexpr int kRepairsInARow = 2;

class Refine : public Policy {
 public:
  explicit Refine(const Setup& setup) : history_(setup.history) {}

  void Observe(const Node& node, const Traits& /*traits*/) override {
    if (node.passed()) {
      latest_ = node.id;
      failure_ = partial_ = setbacks_ = 0;
    } else if (node.outcome == Node::Outcome::kPartial) {
      partial_ = node.id;
      failure_ = setbacks_ = 0;
    } else if (node.outcome == Node::Outcome::kFailed || failure_ != 0 || partial_ != 0) {
      if (node.outcome == Node::Outcome::kFailed) failure_ = node.id;
      if (++setbacks_ > kRepairsInARow) RollBack();
    }
  }

  v1::Expansion Next(const Turn& /*turn*/) const override {
    if (failure_ != 0) return Expand(failure_, "the last attempt failed");
    if (partial_ != 0) return Expand(partial_, "it is right so far, and unfinished");
    const Node& best = history_.best();
    if (!best.passed()) return Expand(0, "there is nothing to build on yet");
    return latest_ == best.id
               ? Expand(best.id, "the best so far")
               : Expand(best.id, "rolled back to the best, since #", latest_, " was worse");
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
  // One step: from a failure to the partial node before it, or from that to the one before. With
  // nothing sound to go back to, the latest failure is all there is.
  void RollBack() {
    setbacks_ = 0;
    const bool passed = history_.best().passed();
    if (partial_ != 0) {
      const Node& earlier = history_[history_[partial_].parent_id];
      if (earlier.outcome == Node::Outcome::kPartial) {
        partial_ = earlier.id;
      } else if (passed) {
        partial_ = 0;
      }
    }
    if (passed || partial_ != 0) failure_ = 0;
  }

  const History& history_;
  int64_t latest_ = 0;
  int64_t failure_ = 0;
  int64_t partial_ = 0;
  int setbacks_ = 0;
  int in_flight_ = 0;
};

}  // namespace

std::unique_ptr<Policy> MakeRefine(const Setup& setup) { return std::make_unique<Refine>(setup); }

}  // namespace coppice

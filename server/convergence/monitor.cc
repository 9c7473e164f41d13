#include "server/convergence/monitor.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"

namespace coppice {
namespace {

// Stands for the signature of a repeat that follows no failure.
constexpr uint64_t kRepeat = 1;

constexpr size_t kWindow = 24;
constexpr int kLikeFailuresToDiverge = 12;
constexpr int kLikeFailuresIfNeverSound = 8;
constexpr int kScatteredSetbacksToDiverge = 20;
constexpr int kLikeFailuresToWorsen = 3;
// By chance, one run in 120 of this length is in order.
constexpr size_t kRisesToWorsen = 5;
constexpr int kShortestStall = 8;
constexpr double kUsualWaitsToStall = 3;

template <typename Value, typename Better>
bool Improve(std::optional<Value>& record, const Value& value, Better better) {
  const bool improves = !record || better(value, *record);
  if (improves) record = value;
  return improves;
}

bool IsCloser(const Distance& a, const Distance& b) { return a.IsBelow(b); }

}  // namespace

void Monitor::Observe(const Step& step) {
  const bool progress = IsProgress(step);
  if (step.distance.basis != v1::DISTANCE_BASIS_UNSPECIFIED) latest_ = step.distance;
  if (step.seed) return;
  Result result = {step.signature, step.distance};
  if (!step.is_sound() && step.signature == 0)
    result = previous_.signature != 0 ? previous_ : Result{kRepeat};
  const bool alike =
      result.signature == previous_.signature && !result.distance.IsBelow(previous_.distance);
  like_failures_ = step.is_sound() ? 0 : alike ? like_failures_ + 1 : 1;
  previous_ = result;
  ever_sound_ = ever_sound_ || step.is_sound();

  ++results_;
  tokens_ += step.tokens;
  if (progress) {
    ++gains_;
    for (const Result& setback : window_) setbacks_.insert(setback.signature);
    window_.clear();
    idle_results_ = idle_tokens_ = 0;
    return;
  }
  ++idle_results_;
  idle_tokens_ += step.tokens;
  if (window_.size() == kWindow) window_.erase(window_.begin());
  result.closer = step.outcome == Outcome::kFailed && !window_.empty() &&
                  std::ranges::all_of(window_, [&](const Result& earlier) {
                    return result.distance.IsBelow(earlier.distance);
                  });
  window_.push_back(result);
}

void Monitor::Forgive() {
  window_.clear();
  like_failures_ = 0;
}

bool Monitor::IsProgress(const Step& step) {
  if (step.outcome == Outcome::kUnusable) return false;
  if (step.outcome == Outcome::kFailed) {
    const bool first = !closest_failure_;
    return Improve(closest_failure_, step.distance, IsCloser) && !first;
  }
  const bool passed = step.outcome == Outcome::kPassed;
  const bool better =
      Improve(passed ? best_passed_ : best_partial_, step.fitness, std::greater<>());
  const bool closer = step.distance.basis == v1::DISTANCE_BASIS_VERIFIER &&
                      Improve(closest_pass_, step.distance, IsCloser);
  // With no measure, every further step counts.
  const bool gains = better || closer || (!passed && step.fitness.score == kWorst);
  if (gains) closest_failure_.reset();
  return gains;
}

std::optional<std::string> Monitor::Divergence() const {
  const int enough = ever_sound_ ? kLikeFailuresToDiverge : kLikeFailuresIfNeverSound;
  if (std::ssize(window_) < enough) return std::nullopt;
  for (const Result& result : window_) {
    if (result.signature == 0) continue;
    const auto times = std::ranges::count_if(window_, [&](const Result& each) {
      return each.signature == result.signature && !each.closer;
    });
    const bool scattered = setbacks_.contains(result.signature) && like_failures_ < enough;
    if (times >= (scattered ? kScatteredSetbacksToDiverge : enough))
      return absl::StrCat(times, " of the last ", window_.size(), " results ",
                          result.signature == kRepeat ? "were repeats" : "failed alike",
                          ", with no progress");
  }
  if (window_.size() < kWindow || std::ranges::any_of(window_, [](const Result& each) {
        return each.signature == 0 || each.closer;
      }))
    return std::nullopt;
  return absl::StrCat("the last ", kWindow, " results all failed, and none came closer");
}

std::optional<std::string> Monitor::Worsening() const {
  if (like_failures_ >= kLikeFailuresToWorsen && previous_.signature != kRepeat)
    return absl::StrCat("the last ", like_failures_, " results failed alike");
  if (window_.size() < kRisesToWorsen) return std::nullopt;
  const auto no_rise = [](const Result& a, const Result& b) {
    return a.distance.basis != b.distance.basis || a.distance.stage != b.distance.stage ||
           !a.distance.IsBelow(b.distance);
  };
  if (std::adjacent_find(window_.end() - kRisesToWorsen, window_.end(), no_rise) != window_.end())
    return std::nullopt;
  return absl::StrCat("the distance has grown with each of the last ", kRisesToWorsen, " results");
}

std::optional<std::string> Monitor::Oscillation() const {
  const auto same = [](const Result& a, const Result& b) {
    return a.signature == b.signature && a.distance.value == b.distance.value;
  };
  for (const int period : {2, 3}) {
    if (std::ssize(window_) < int64_t{2} * period) break;
    const auto last = window_.end() - period;
    if (std::equal(last, window_.end(), last - period, same) &&
        !std::equal(last + 1, window_.end(), last, same))
      return absl::StrCat("the same ", period, " results have come round again");
  }
  return std::nullopt;
}

std::optional<std::string> Monitor::Stall() const {
  const auto unusual = [&](int64_t idle, int64_t total) {
    return static_cast<double>(idle) * static_cast<double>(std::max<int64_t>(gains_, 1)) >
           kUsualWaitsToStall * static_cast<double>(total - idle);
  };
  if (idle_results_ < kShortestStall ||
      (!unusual(idle_results_, results_) && !unusual(idle_tokens_, tokens_)))
    return std::nullopt;
  return absl::StrCat(
      "no progress in ", idle_results_, " results",
      idle_tokens_ > 0 ? absl::StrCat(" and ", idle_tokens_, " tokens") : "",
      gains_ > 0 ? absl::StrCat("; before that, once in ", (results_ - idle_results_) / gains_)
                 : "");
}

v1::Convergence Monitor::Report(double best) const {
  v1::Convergence report;
  const auto holds = [&](v1::Diagnosis diagnosis, const std::optional<std::string>& evidence) {
    report.set_diagnosis(diagnosis);
    report.set_evidence(evidence.value_or(""));
    return evidence.has_value();
  };
  report.set_diverged(holds(v1::DIAGNOSIS_DIVERGING, Divergence()));
  if (!report.diverged() && !holds(v1::DIAGNOSIS_DIVERGING, Worsening()) &&
      !holds(v1::DIAGNOSIS_OSCILLATING, Oscillation()) && !holds(v1::DIAGNOSIS_STALLED, Stall())) {
    holds(v1::DIAGNOSIS_CONVERGING,
          gains_ == 0 ? "too few results to tell"
                      : absl::StrCat("progress in ", gains_, " of ", results_, " results, ",
                                     idle_results_ == 0
                                         ? "the latest too"
                                         : absl::StrCat("none in the last ", idle_results_)));
  }
  report.set_basis(latest_.basis);
  const double distance = latest_.basis == v1::DISTANCE_BASIS_BEST
                              ? std::max(0.0, best + latest_.value)
                              : latest_.value;
  if (latest_.basis != v1::DISTANCE_BASIS_UNSPECIFIED)
    report.set_distance(std::min(distance, std::numeric_limits<double>::max()));
  report.set_like_failures(like_failures_);
  report.set_idle_results(idle_results_);
  report.set_idle_tokens(idle_tokens_);
  return report;
}

}  // namespace coppice

#include "base/problem/validate_search.h"

#include <vector>

#include "absl/strings/match.h"
#include "base/problem/approach.h"
#include "base/problem/checker.h"
#include "base/problem/wording.h"
#include "base/text.h"
#include "base/units.h"

namespace coppice {
namespace {

class SearchChecker : Checker {
 public:
  explicit SearchChecker(const v1::Problem& problem) : Checker(problem) {}

  absl::Status Run() {
    CheckSearch(problem_.search());
    CheckPrompt(problem_.prompt());
    CheckApproaches(problem_.approaches());
    return mistake_;
  }

 private:
  void CheckSearch(const v1::SearchSettings& search) {
    Require(search.max_in_flight() >= 0, "search.max_in_flight", "may not be negative");
    Require(v1::Mixture_IsValid(search.mixture()), "search.mixture", "is not known");
    const v1::OperatorWeights& weights = search.operators();
    const auto each = {weights.edit(), weights.rewrite(), weights.cross(), weights.simplify()};
    Require(!search.has_operators() || (std::ranges::all_of(each, IsAmount) && std::max(each) > 0 &&
                                        std::max(each) <= 1e9),
            "search.operators", "needs weights from 0 to 1e9, and at least one above 0");
    Require(search.proximity().near() > 0 && search.proximity().near() <= 1,
            "search.proximity.near", "must be above 0, and at most 1");
    Require(search.exploration() >= 0 && search.exploration() <= 1e6, "search.exploration",
            "must be from 0 to 1,000,000");
    RequireRange(search.islands(), 1, 100, "search.islands");
    Require(search.reset_interval() > 0, "search.reset_interval", "must be above 0");
    Require(search.migration_interval() > 0, "search.migration_interval", "must be above 0");
    Require(search.features_size() <= 8, "search.features", "at most 8");
    for (int i = 0; i < search.features_size(); ++i)
      CheckFeature(search.features(i), Item("search.features", i));
  }

  void CheckFeature(const v1::Feature& feature, const std::string& path) {
    Require(IsName(feature.metric()), path, "needs a `metric`");
    RequireRange(feature.bins(), 2, 1'000'000, path + ".bins");
    Require(feature.has_min() == feature.has_max(), path, "needs both `min` and `max`, or neither");
    Require(!feature.has_min() || (std::isfinite(feature.min()) && std::isfinite(feature.max()) &&
                                   feature.min() / 2 < feature.max() / 2),
            path, "`min` must be below `max`, and both finite");
  }

  void CheckPrompt(const v1::PromptSettings& prompt) {
    RequireRange(prompt.inspirations(), 0, 8, "prompt.inspirations");
    RequireRange(prompt.ancestors(), 0, 20, "prompt.ancestors");
    RequireRange(prompt.siblings(), 0, 20, "prompt.siblings");
    Require(static_cast<int64_t>(prompt.ByteSizeLong()) <= kMaxWordingBytes, "prompt",
            "is above the limit of ", FormatSize(kMaxWordingBytes));
    Require(prompt.layout().empty() || absl::StrContains(prompt.layout(), "{content}"),
            "prompt.layout", "must name {content}, the candidate to work on");
    std::vector<std::string> parts;
    for (const auto& [part, text] : UsualWording()) parts.push_back(part);
    for (const auto& [part, text] : prompt.wording()) {
      if (!mistake_.ok() || UsualWording().contains(part)) continue;
      Require(false, "prompt.wording." + OneLine(part, 100),
              "the prompt has no such part; the nearest is `", Nearest(part, parts), "`");
    }
  }

  void CheckApproaches(const v1::ApproachSettings& approaches) {
    RequireRange(approaches.distinct(), 0, kMaxForbiddenApproaches, "approaches.distinct");
    Require(approaches.patience() >= 0, "approaches.patience", "may not be negative");
    Require(approaches.banned_size() <= kMaxForbiddenApproaches, "approaches.banned", "at most ",
            kMaxForbiddenApproaches);
    for (int i = 0; i < approaches.banned_size() && mistake_.ok(); ++i) {
      Require(approaches.banned(i).size() <= kMaxApproachBytes &&
                  !ApproachKey(approaches.banned(i)).empty(),
              Item("approaches.banned", i), "must be a label of at most ", kMaxApproachBytes,
              " bytes; a longer text belongs under `prompt.rules`");
    }
  }
};

}  // namespace

absl::Status ValidateSearch(const v1::Problem& problem) { return SearchChecker(problem).Run(); }

}  // namespace coppice

#include "base/problem/validate_feedback.h"

#include "absl/container/flat_hash_set.h"
#include "base/problem/cascade.h"
#include "base/problem/checker.h"
#include "base/problem/rubric.h"
#include "base/units.h"

namespace coppice {
namespace {

constexpr int kMaxRuleDepth = 5;
constexpr int kMaxRules = 100;

class FeedbackChecker : Checker {
 public:
  explicit FeedbackChecker(const v1::Problem& problem) : Checker(problem) {}

  absl::Status Run() {
    Require(std::ranges::any_of(problem_.stages(), IsRegular), "stages",
            "at least one must run on every candidate: with no `holdout`, `every`, "
            "`on_improvement` or `round`");
    for (int i = 0; i < problem_.stages_size(); ++i) CheckStage(i, Item("stages", i));
    CheckRules(problem_.stop(), "stop", 0);
    const v1::MemorySettings& memory = problem_.memory();
    Require(IsName(memory.namespace_()), "memory.namespace", "needs 1 to 200 bytes");
    Require(memory.recall() >= 0 && memory.recall() <= 20, "memory.recall", "must be from 0 to 20");
    Require(memory.advice().every() >= 0, "memory.advice.every", "may not be negative");
    return mistake_;
  }

 private:
  static bool IsWeight(double weight) { return weight > 0 && weight <= 1e9; }

  void CheckStage(int index, const std::string& path) {
    const v1::Stage& stage = problem_.stages(index);
    Require(stage.every() >= 0, path + ".every", "may not be negative");
    Require(!stage.holdout() || !IsOccasional(stage), path + ".holdout",
            "runs on finalists only, so it takes no `every` or `on_improvement`");
    Require(!stage.on_improvement() || (index > ScoringStage(problem_) &&
                                        std::any_of(problem_.stages().begin(),
                                                    problem_.stages().begin() + index, IsRegular)),
            path + ".on_improvement",
            "needs a score to go by, so the stage must come after the one that gives it");
    if (!stage.has_rubric()) return;
    Require(stage.result() == v1::RESULT_KIND_FILE, path + ".result", "a rubric has no exit code");
    Require(stage.threshold() >= 0 && stage.threshold() <= 1, path + ".threshold",
            "a rubric's total is from 0 to 1");
    Require(index != ScoringStage(problem_) || problem_.objective().goal() == v1::GOAL_MAXIMIZE,
            "objective.goal", "must be `maximize`, since the rubric of stage `", stage.name(),
            "` gives the score");
    CheckRubric(stage.rubric(), path + ".rubric");
    if (!stage.rubric().has_share()) return;
    Require(stage.rubric().share() > 0 && stage.rubric().share() < 1, path + ".rubric.share",
            "must be above 0 and below 1");
    Require(&stage == &ScoringStageOf(problem_) && &stage != &problem_.stages(0),
            path + ".rubric.share",
            "is for the stage that gives the score, after one that measures");
  }

  void CheckRubric(const v1::Rubric& rubric, const std::string& path) {
    Require(static_cast<int64_t>(rubric.ByteSizeLong()) <= kMaxRubricBytes, path,
            "is above the limit of ", FormatSize(kMaxRubricBytes));
    Require(rubric.reviews() >= 1 && rubric.reviews() <= 9, path + ".reviews",
            "must be from 1 to 9");
    Require(rubric.artifacts_size() <= 10, path + ".artifacts", "at most 10");
    Require(!rubric.dimensions().empty() && rubric.dimensions_size() <= 20 &&
                FieldsOf(rubric).size() <= 50,
            path + ".dimensions", "needs 1 to 20, with at most 50 fields together");
    Require(std::ranges::count_if(rubric.dimensions(), &v1::Dimension::north_star) == 1,
            path + ".dimensions",
            "exactly one needs `north_star: true`: the one that says how well the candidate does "
            "what was asked");
    absl::flat_hash_set<std::string> dimensions = {"spread"};
    absl::flat_hash_set<std::string> fields;
    for (int i = 0; i < rubric.dimensions_size() && mistake_.ok(); ++i) {
      const v1::Dimension& dimension = rubric.dimensions(i);
      const std::string here = Item(path + ".dimensions", i);
      Require(IsName(dimension.name()) && dimensions.insert(dimension.name()).second,
              here + ".name", "each dimension needs a short name of its own, other than `spread`");
      Require(IsWeight(dimension.weight()), here + ".weight", "must be above 0, and at most 1e9");
      Require(dimension.floor() >= 0 && dimension.floor() <= 1, here + ".floor",
              "must be from 0 to 1");
      Require(!dimension.fields().empty(), here, "needs `fields`");
      for (int k = 0; k < dimension.fields_size(); ++k) {
        const v1::RubricField& field = dimension.fields(k);
        const std::string there = Item(here + ".fields", k);
        Require(IsName(field.name()) && fields.insert(absl::AsciiStrToLower(field.name())).second,
                there + ".name", "each field of a rubric needs a short name of its own");
        Require(IsWeight(field.weight()), there + ".weight", "must be above 0, and at most 1e9");
        Require(field.levels_size() >= 2 && field.levels_size() <= 10, there + ".levels",
                "needs 2 to 10 descriptions, the worst first");
      }
    }
  }

  void CheckRules(const v1::StopRules& rules, const std::string& path, int depth) {
    Require(depth <= kMaxRuleDepth && rules_++ <= kMaxRules, path, "rules may nest ", kMaxRuleDepth,
            " deep, and number ", kMaxRules);
    if (!mistake_.ok()) return;
    Require(rules.patience() >= 0, path + ".patience", "may not be negative");
    Require(rules.repeats() >= 0, path + ".repeats", "may not be negative");
    Require(std::isfinite(rules.threshold()), path + ".threshold", "must be finite");
    const int scoring = ScoringStage(problem_);
    Require(rules.threshold() <= 1 || scoring < 0 || !problem_.stages(scoring).has_rubric() ||
                problem_.stages(scoring).rubric().has_share(),
            path + ".threshold", "a rubric gives the score, which is from 0 to 1");
    const v1::Plateau& plateau = rules.plateau();
    Require(!(plateau.below() > 1), path + ".plateau.below", "is a share, as 0.01 for 1%");
    Require(!rules.has_plateau() ||
                (IsAmount(plateau.below()) && plateau.below() > 0 && plateau.over() > 0),
            path + ".plateau", "needs both keys above 0, as {below: 0.01, over: 20}");
    Require(depth == 0 || !rules.blocked(), path + ".blocked", "belongs directly under `stop`");
    Require(depth == 0 || rules.faults() == 0, path + ".faults", "belongs directly under `stop`");
    Require(depth == 0 || rules.patience() > 0 || rules.repeats() > 0 || rules.has_threshold() ||
                rules.has_plateau() || rules.divergence() ||
                rules.any_size() + rules.all_size() > 0,
            path, "names no rule");
    for (int i = 0; i < rules.any_size(); ++i)
      CheckRules(rules.any(i), Item(path + ".any", i), depth + 1);
    for (int i = 0; i < rules.all_size(); ++i)
      CheckRules(rules.all(i), Item(path + ".all", i), depth + 1);
  }

  int rules_ = 0;
};

}  // namespace

absl::Status ValidateFeedback(const v1::Problem& problem) { return FeedbackChecker(problem).Run(); }

}  // namespace coppice

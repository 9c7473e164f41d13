#include "base/problem/validate_selection.h"

#include "absl/strings/str_join.h"
#include "base/problem/cascade.h"
#include "base/problem/checker.h"
#include "base/problem/selectors.h"

namespace coppice {
namespace {

class SelectionChecker : Checker {
 public:
  explicit SelectionChecker(const v1::Problem& problem) : Checker(problem) {}

  absl::Status Run() {
    for (int i = 0; i < problem_.stages_size(); ++i) CheckStage(i, Item("stages", i));
    for (int i = 0; i < problem_.generators_size(); ++i) {
      if (problem_.generators(i).has_manual())
        CheckManual(problem_.generators(i).manual(), Item("generators", i) + ".manual");
    }
    const v1::SelectionSettings& settings = problem_.selection();
    Require(settings.by_size() <= 8, "selection.by", "at most 8");
    RequireRange(settings.finalists(), 1, 1000, "selection.finalists");
    Require(settings.share() >= 0 && settings.share() < 1, "selection.share",
            "is a share of the budget, as 0.2 for 20%");
    for (int i = 0; i < settings.by_size(); ++i)
      CheckSelector(settings.by(i), Item("selection.by", i));
    return mistake_;
  }

 private:
  void CheckManual(const v1::Manual& manual, const std::string& path) {
    Require(std::ssize(manual.instructions()) <= kMaxMessageBytes, path + ".instructions",
            "is above 8 KiB");
    RequireRange(manual.batch(), 1, 1000, path + ".batch");
    Require(
        FromProto(manual.term()) >= absl::Seconds(1) && FromProto(manual.term()) <= kLongestTerm,
        path + ".term", "must be from a second to a year");
  }

  // `talks`: it is asked for a debate or a meta-review.
  void CheckComparer(const v1::Judge& judge, bool talks, const std::string& path) {
    if (judge.has_model()) CheckModel(judge.model(), path + ".model");
    if (judge.has_manual()) CheckManual(judge.manual(), path + ".manual");
    Require(
        !judge.has_worker() || (IsName(judge.worker()) && !judge.worker().starts_with("builtin:")),
        path + ".worker", "needs a worker's name");
    Require(!talks || !judge.has_manual(), path,
            "is manual, and so holds no debate and no meta-review");
    Require(std::ssize(judge.criteria()) <= kMaxMessageBytes, path + ".criteria", "is above 8 KiB");
    RequireRange(judge.steps(), 0, 200, path + ".steps");
    Require(judge.steps() == 0 || problem_.candidate().kind() == v1::CANDIDATE_KIND_PATCH,
            path + ".steps", "is for `candidate.kind: patch` only");
    Require(!judge.has_timeout() || IsSpan(judge.timeout()), path + ".timeout",
            "must be above zero, and under ten years");
  }

  void CheckStage(int index, const std::string& path) {
    const v1::Stage& stage = problem_.stages(index);
    if (stage.has_manual()) CheckManual(stage.manual(), path + ".manual");
    if (stage.has_tournament()) CheckLadder(index, path + ".tournament");
    if (!stage.has_round()) return;
    const v1::Round& round = stage.round();
    Require(index == RoundStage(problem_), path + ".round", "only one stage may have it");
    Require(!stage.holdout() && !IsOccasional(stage), path + ".round",
            "takes no `holdout`, `every` or `on_improvement`");
    Require(!stage.has_threshold() || stage.has_rubric() ||
                round.by().metric() == problem_.objective().metric(),
            path + ".threshold", "is for the objective's metric, and the round goes by another");
    RequireRange(round.size(), 1, 1'000'000, path + ".round.size");
    RequireRange(round.top(), 1, 100, path + ".round.top");
    RequireRange(round.budget(), 1, 1000, path + ".round.budget");
    Require(IsName(round.by().metric()) && v1::Goal_IsValid(round.by().goal()), path + ".round.by",
            "needs a metric and a goal");
  }

  void CheckLadder(int index, const std::string& path) {
    const v1::Stage& stage = problem_.stages(index);
    const v1::Ladder& ladder = stage.tournament();
    Require(index == ScoringStage(problem_) && NextStage(problem_, index) < 0, path,
            "gives the score, so only holdouts and a round may follow it, and it cannot be one of "
            "those");
    Require(!stage.has_threshold(), path, "takes no `threshold`, since a rating keeps moving");
    Require(problem_.objective().goal() == v1::GOAL_MAXIMIZE, "objective.goal",
            "must be `maximize`, since the ratings of stage `", stage.name(), "` are the score");
    CheckComparer(ladder.judge(), ladder.meta_review_every() > 0, path + ".judge");
    RequireRange(ladder.matches(), 1, 20, path + ".matches");
    RequireRange(ladder.meta_review_every(), 0, kMaxCriticisms, path + ".meta_review_every");
  }

  void CheckSelector(const v1::Selector& selector, const std::string& path) {
    Require(selector.kind_case() != v1::Selector::KIND_NOT_SET, path,
            "needs one of " + absl::StrJoin(SelectorNames(), ", "));
    RequireRange(selector.keep(), 0, 1000, path + ".keep");
    Require((!selector.has_confirm() && !selector.has_tournament()) ||
                problem_.selection().finalists() <= 100,
            "selection.finalists", "at most 100 with `", NameOf(selector), "`");
    if (selector.has_human()) CheckManual(selector.human(), path + ".human");
    if (selector.has_confirm()) {
      Require(!ScoringStageOf(problem_).has_tournament() && RoundStage(problem_) < 0, path,
              "`confirm` cannot run a tournament or a round again");
      RequireRange(selector.confirm().probes(), 1, 100, path + ".confirm.probes");
      RequireRange(selector.confirm().race(), 2, 256, path + ".confirm.race");
      RequireRange(selector.confirm().runs(), 2, 256, path + ".confirm.runs");
    }
    if (selector.has_vote()) {
      CheckComparer(selector.vote().judge(), false, path + ".vote.judge");
      RequireRange(selector.vote().votes(), 1, 99, path + ".vote.votes");
      RequireRange(selector.vote().group(), 2, 26, path + ".vote.group");
    }
    if (!selector.has_tournament()) return;
    const v1::Tournament& tournament = selector.tournament();
    CheckComparer(tournament.judge(), tournament.debaters() > 1 || tournament.meta_review(),
                  path + ".tournament.judge");
    RequireRange(tournament.matches(), 0, 1000, path + ".tournament.matches");
    RequireRange(tournament.debaters(), 0, 5, path + ".tournament.debaters");
    RequireRange(tournament.turns(), 1, 5, path + ".tournament.turns");
  }
};

}  // namespace

absl::Status ValidateSelection(const v1::Problem& problem) {
  return SelectionChecker(problem).Run();
}

}  // namespace coppice

#include "base/problem/selection_defaults.h"

#include <algorithm>

#include "base/problem/cascade.h"
#include "base/problem/selectors.h"
#include "base/times.h"

namespace coppice {
namespace {

void FillManual(int batch, v1::Manual& manual) {
  if (manual.batch() == 0) manual.set_batch(batch);
  if (!manual.has_term()) *manual.mutable_term() = ToProto(absl::Hours(7 * 24));
}

void FillJudge(int steps, v1::Judge& judge) {
  if (judge.has_manual()) FillManual(10, *judge.mutable_manual());
  if (judge.has_model() && !judge.has_steps()) judge.set_steps(steps);
}

void FillJudgedStage(const v1::Objective& objective, v1::Stage& stage) {
  if (stage.has_manual()) FillManual(10, *stage.mutable_manual());
  if (stage.has_tournament()) {
    v1::Ladder& ladder = *stage.mutable_tournament();
    FillJudge(0, *ladder.mutable_judge());
    if (ladder.matches() == 0) ladder.set_matches(3);
    if (!ladder.has_meta_review_every())
      ladder.set_meta_review_every(ladder.judge().has_model() ? 24 : 0);
  }
  if (!stage.has_round()) return;
  v1::Round& round = *stage.mutable_round();
  if (round.size() == 0) round.set_size(10);
  if (round.top() == 0) round.set_top(3);
  if (round.budget() == 0) round.set_budget(1000);
  v1::Criterion& by = *round.mutable_by();
  if (by.metric().empty()) by.set_metric(objective.metric());
  if (by.goal() == v1::GOAL_UNSPECIFIED) by.set_goal(objective.goal());
}

void FillConfirm(v1::Confirm& confirm) {
  if (confirm.probes() == 0) confirm.set_probes(1);
  if (confirm.race() == 0) confirm.set_race(16);
  if (confirm.runs() == 0) confirm.set_runs(10);
}

void FillVote(bool patches, v1::Vote& vote) {
  FillJudge(patches ? 20 : 0, *vote.mutable_judge());
  if (vote.votes() == 0) vote.set_votes(vote.judge().has_manual() ? 1 : 5);
  if (vote.group() == 0) vote.set_group(10);
}

// The default of `matches` depends on the finalists that there are.
void FillTournament(v1::Tournament& tournament) {
  FillJudge(0, *tournament.mutable_judge());
  const bool by_model = tournament.judge().has_model();
  if (!tournament.has_debaters()) tournament.set_debaters(by_model ? 2 : 0);
  if (tournament.turns() == 0) tournament.set_turns(2);
  if (!tournament.has_meta_review()) tournament.set_meta_review(by_model);
}

void ChooseSelectors(const v1::Problem& problem, v1::SelectionSettings& settings) {
  const v1::Stage& scoring = ScoringStageOf(problem);
  const bool repeatable = ScoringStage(problem) >= 0
                              ? !scoring.has_rubric() && !scoring.has_manual()
                              : std::ranges::none_of(problem.stages(), &v1::Stage::has_manual);
  v1::Selector& first = *settings.add_by();
  first.mutable_score();
  if (RoundStage(problem) >= 0) return;
  if (scoring.has_tournament()) {
    *first.mutable_tournament()->mutable_judge() = scoring.tournament().judge();
  } else if (IsJudgedByTests(problem)) {
    settings.add_by()->mutable_consensus();
  } else if (repeatable) {
    first.mutable_confirm();
  }
}

}  // namespace

void FillSelectionDefaults(v1::Problem& problem) {
  for (v1::Stage& stage : *problem.mutable_stages()) FillJudgedStage(problem.objective(), stage);
  for (v1::Generator& generator : *problem.mutable_generators()) {
    if (generator.has_manual()) FillManual(1, *generator.mutable_manual());
  }
  v1::SelectionSettings& settings = *problem.mutable_selection();
  if (settings.by().empty()) ChooseSelectors(problem, settings);
  bool paid = false;
  for (v1::Selector& selector : *settings.mutable_by()) {
    if (selector.has_confirm()) FillConfirm(*selector.mutable_confirm());
    if (selector.has_vote())
      FillVote(problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH, *selector.mutable_vote());
    if (selector.has_tournament()) FillTournament(*selector.mutable_tournament());
    if (selector.has_human()) FillManual(1, *selector.mutable_human());
    paid = paid || (JudgeOf(selector) != nullptr && JudgeOf(selector)->has_model());
  }
  const int distinct = problem.approaches().distinct();
  if (settings.finalists() == 0)
    settings.set_finalists(IsJudgedByTests(problem) ? 100 : std::clamp(distinct, 8, 100));
  if (!settings.has_share()) settings.set_share(paid ? 0.2 : 0);
  if (!settings.has_per_approach()) settings.set_per_approach(distinct > 0);
}

}  // namespace coppice

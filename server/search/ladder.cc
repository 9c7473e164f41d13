#include "server/search/ladder.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/problem/cascade.h"
#include "server/selection/ratings.h"

namespace coppice {
namespace {

// Opponents come from so many of the best, and so many of the newest.
constexpr int kFieldOfEach = 15;
constexpr size_t kFewestCriticisms = 3;

}  // namespace

bool Ladder::Enter(const v1::Candidate& candidate, stored::Task& task) {
  stored::Placement& placement = *task.mutable_placement();
  const int64_t since = dossier_.ProgressOf(dossier_.problem.stages(task.stage())).since_version();
  if (candidate.previous().has_score() && since < dossier_.progress.verifier_version()) {
    placement.set_rating(candidate.previous().score());
    return false;
  }
  placement.set_rating(kFirstElo);
  if (!candidate.parent_ids().empty() && candidate.expansion().operator_() != v1::OPERATOR_DRAFT) {
    if (const v1::Candidate parent = BeforeAudit(dossier_.candidate(candidate.parent_ids(0)));
        parent.has_score())
      placement.set_rating(parent.score());
  }
  return Challenge(candidate, task);
}

bool Ladder::Record(const Judgement& judgement, stored::Task& task) {
  const v1::Trial& trial = judgement.trial;
  dossier_.journal().AddTrial(dossier_.id(), 0, trial, judgement.transcript);
  Collect(trial.criticism(), task);
  stored::Placement& placement = *task.mutable_placement();
  if (trial.chosen_id() == task.candidate_id()) {
    placement.set_wins(placement.wins() + 1);
  } else if (trial.chosen_id() != 0) {
    placement.set_losses(placement.losses() + 1);
    if (placement.losses() == 1 && !trial.criticism().empty())
      absl::StrAppend(task.mutable_so_far()->mutable_feedback(), kLostMatch, trial.criticism(),
                      "\n");
  }
  placement.set_judgements(placement.judgements() + 1);
  if (placement.judgements() == 1) {
    Ask(trial.candidate_ids(1), trial.candidate_ids(0), task);
    return true;
  }
  EndMatch(placement);
  return Challenge(dossier_.candidate(task.candidate_id()), task);
}

bool Ladder::Challenge(const v1::Candidate& candidate, stored::Task& task) {
  stored::Placement& placement = *task.mutable_placement();
  const int matches = dossier_.problem.stages(task.stage()).tournament().matches();
  if (placement.opponent_ids_size() >= (placement.beaten() ? matches : 2 * matches)) return false;
  const int64_t opponent = PickOpponent(candidate, placement);
  if (opponent == 0) return false;
  placement.add_opponent_ids(opponent);
  Ask(candidate.id(), opponent, task);
  return true;
}

// Its parent, which tells whether the change helped; the leader; and then those that are like it,
// have played little, or are near it in rating.
int64_t Ladder::PickOpponent(const v1::Candidate& candidate, const stored::Placement& placement) {
  int64_t opponent = 0;
  double most = 0;
  const auto consider = [&](const v1::Candidate& other, double favour) {
    if (!other.has_score() || std::ranges::count(placement.opponent_ids(), other.id()) > 0) return;
    const double worth = favour + neighbours_.LikenessOf(candidate.id(), other.id()) +
                         1.0 / (1 + other.matches()) +
                         1 / (1 + std::abs(other.score() - placement.rating()) / 50);
    if (worth <= most) return;
    most = worth;
    opponent = other.id();
  };
  if (!candidate.parent_ids().empty()) consider(dossier_.candidate(candidate.parent_ids(0)), 8);
  for (const v1::CandidateOrder order : {v1::CANDIDATE_ORDER_BEST, v1::CANDIDATE_ORDER_NEWEST}) {
    v1::ListCandidatesRequest field;
    field.set_order(order);
    int seen = 0;
    dossier_.journal().VisitCandidates(dossier_.id(), field, 0, [&](const v1::Candidate& other) {
      consider(other, other.id() == dossier_.progress.leader().id() ? 4 : 0);
      return ++seen < kFieldOfEach;
    });
  }
  return opponent;
}

void Ladder::Ask(int64_t first, int64_t second, stored::Task& task) {
  v1::Trial& trial = *task.mutable_trial() = {};
  trial.set_id(dossier_.NewTrialId());
  trial.set_kind(v1::TASK_KIND_COMPARE);
  trial.add_candidate_ids(first);
  trial.add_candidate_ids(second);
}

void Ladder::EndMatch(stored::Placement& placement) {
  const int judged = placement.wins() + placement.losses();
  if (placement.wins() < 2) placement.set_beaten(true);
  const v1::Candidate before = dossier_.candidate(*placement.opponent_ids().rbegin());
  if (judged > 0 && before.has_score()) {
    const double shift = EloShift(placement.rating(), before.score(),
                                  static_cast<double>(placement.wins()) / judged);
    placement.set_rating(placement.rating() + shift);
    v1::Candidate after = before;
    after.set_score(before.score() - shift);
    (*after.mutable_metrics())[dossier_.problem.objective().metric()] = after.score();
    after.set_matches(before.matches() + 1);
    history_.Change(after, CandidateHistory::Cause::kMatch);
  }
  placement.clear_judgements();
  placement.clear_wins();
  placement.clear_losses();
}

void Ladder::Collect(const std::string& criticism, const stored::Task& task) {
  const v1::Ladder& settings = dossier_.problem.stages(task.stage()).tournament();
  if (settings.meta_review_every() == 0) return;
  auto& criticisms = *dossier_.progress.mutable_criticisms();
  *criticisms.Add() = criticism;
  if (criticisms.size() < settings.meta_review_every()) return;
  stored::Task review = JudgeTask(v1::TASK_KIND_META_REVIEW, settings.judge());
  review.set_stage(task.stage());
  review.mutable_trial()->set_id(dossier_.NewTrialId());
  review.mutable_trial()->set_kind(v1::TASK_KIND_META_REVIEW);
  for (const std::string& each : std::exchange(criticisms, {})) {
    if (!each.empty()) review.add_criticisms(each);
  }
  if (review.criticisms_size() >= std::min<int>(kFewestCriticisms, settings.meta_review_every()))
    tasks_.Post(review);
}

}  // namespace coppice

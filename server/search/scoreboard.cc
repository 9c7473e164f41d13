#include "server/search/scoreboard.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/enums.h"
#include "base/failure.h"
#include "base/limits.h"
#include "base/problem/cascade.h"
#include "base/problem/command.h"
#include "base/problem/objective.h"
#include "base/signals/signal.h"
#include "base/text.h"
#include "base/units.h"
#include "server/search/warnings.h"

namespace coppice::scoreboard {
namespace {

constexpr int kSameScoresToWarn = 5;

v1::Yield& YieldOf(Dossier& dossier, const v1::Candidate& generated) {
  return (*dossier.mutable_summary().mutable_generators())[generated.expansion().generator()];
}

void Count(Dossier& dossier, const v1::Candidate& candidate, v1::CandidateStatus status,
           int change) {
  if (candidate.origin() == v1::ORIGIN_SEED) return;
  if (candidate.origin() == v1::ORIGIN_GENERATED && status == v1::CANDIDATE_STATUS_PASSED) {
    v1::Yield& yield = YieldOf(dossier, candidate);
    yield.set_passed(yield.passed() + change);
  }
  v1::Counts& counts = *dossier.mutable_summary().mutable_counts();
  if (status == v1::CANDIDATE_STATUS_PENDING) counts.set_pending(counts.pending() + change);
  if (status == v1::CANDIDATE_STATUS_PASSED) counts.set_passed(counts.passed() + change);
  if (status == v1::CANDIDATE_STATUS_FAILED) counts.set_failed(counts.failed() + change);
  if (status == v1::CANDIDATE_STATUS_DUPLICATE) counts.set_duplicate(counts.duplicate() + change);
  if (status == v1::CANDIDATE_STATUS_PARTIAL) counts.set_partial(counts.partial() + change);
  if (status == v1::CANDIDATE_STATUS_VETOED) counts.set_vetoed(counts.vetoed() + change);
}

void CountGain(Dossier& dossier, const v1::Candidate& candidate, int change) {
  if (!candidate.gained() || candidate.origin() != v1::ORIGIN_GENERATED) return;
  v1::Yield& yield = YieldOf(dossier, candidate);
  yield.set_gains(yield.gains() + change);
}

void WatchForMissingMetric(Dossier& dossier, const v1::Candidate& best) {
  const v1::Objective& objective = dossier.problem.objective();
  std::vector<std::string> wanted;
  if (objective.has_tie_break()) wanted.push_back(objective.tie_break().metric());
  for (const v1::Criterion& other : objective.others()) wanted.push_back(other.metric());
  for (const v1::Feature& feature : dossier.problem.search().features())
    wanted.push_back(feature.metric());
  std::erase_if(wanted,
                [&](const std::string& name) { return name == "drift" || MetricOf(best, name); });
  if (wanted.empty()) return Withdraw(dossier, v1::WARNING_KIND_METRIC_MISSING);
  Warn(dossier, v1::WARNING_KIND_METRIC_MISSING,
       absl::StrCat("the problem names the metric `", wanted[0],
                    "`, but no stage reported it for #", best.id()));
}

// Call it before the candidate can become the best.
void WatchForConstantScore(Dossier& dossier, double score) {
  stored::Progress& progress = dossier.progress;
  if (progress.same_scores() < 0 || !IsMeasured(dossier.problem)) return;
  if (dossier.progress.has_leader() && score != dossier.progress.leader().score()) {
    progress.set_same_scores(-1);
    Withdraw(dossier, v1::WARNING_KIND_CONSTANT_SCORE);
    return;
  }
  progress.set_same_scores(progress.same_scores() + 1);
  if (progress.same_scores() != kSameScoresToWarn) return;
  Warn(dossier, v1::WARNING_KIND_CONSTANT_SCORE,
       absl::StrCat("the first ", kSameScoresToWarn,
                    " candidates that passed all have the same score, ", FormatScore(score),
                    ": the verifier may be ignoring the candidate"));
}

void AddImprovement(Dossier& dossier) {
  v1::Improvement& improvement = AddThinning(*dossier.mutable_summary().mutable_improvements());
  improvement.set_candidate_id(dossier.progress.leader().id());
  improvement.set_score(dossier.progress.leader().score());
}

double Gap(const Dossier& dossier, const v1::Audit& audit) {
  // Adding 0 turns -0 into 0.
  return 0.0 + std::clamp(Oriented(dossier.problem.objective().goal(),
                                   audit.visible_score() - audit.holdout_score()),
                          kWorst / 2, -kWorst / 2);
}

v1::Best BestOf(const Dossier& dossier, const v1::Candidate& passed) {
  v1::Best best;
  best.set_id(passed.id());
  best.set_score(passed.score());
  if (AuditStageDue(dossier.problem, passed)) best.set_unaudited(true);
  for (const v1::Waiver& waiver : passed.waivers()) best.add_waived(waiver.gate());
  if (passed.audit().has_holdout_score()) {
    best.set_holdout_score(passed.audit().holdout_score());
    best.set_holdout_gap(Gap(dossier, passed.audit()));
  }
  return best;
}

void Publish(Dossier& dossier) {
  const stored::Progress& progress = dossier.progress;
  v1::Summary& summary = dossier.mutable_summary();
  if (!progress.has_leader()) return summary.clear_best();
  *summary.mutable_best() = progress.has_winner() ? progress.winner() : progress.leader();
  if (!progress.has_winner() && dossier.problem.selection().sign_off())
    summary.mutable_best()->set_unapproved(true);
}

void SetLeader(Dossier& dossier, const v1::Candidate& passed) {
  *dossier.progress.mutable_leader() = BestOf(dossier, passed);
  dossier.progress.set_best_tie_break(FitnessOf(dossier.problem.objective(), passed).tie_break);
}

bool TakeTheLead(Dossier& dossier, const v1::Candidate& passed) {
  const stored::Progress& progress = dossier.progress;
  const v1::Objective& objective = dossier.problem.objective();
  const Fitness fitness = FitnessOf(objective, passed);
  const Fitness best = {Oriented(objective.goal(), progress.leader().score()),
                        progress.best_tie_break()};
  const bool improves = !progress.has_leader() || fitness > best;
  // Of equals the older leads, whichever was verified first.
  if (!improves && (fitness < best || passed.id() > progress.leader().id())) return false;
  SetLeader(dossier, passed);
  Publish(dossier);
  if (!improves) dossier.mutable_summary().mutable_improvements()->RemoveLast();
  AddImprovement(dossier);
  if (improves) dossier.progress.set_since_improvement(0);
  WatchForMissingMetric(dossier, passed);
  return true;
}

void CountClass(Dossier& dossier, const v1::Candidate& candidate) {
  constexpr int kRepeatsToWarn = 5;
  if (candidate.origin() != v1::ORIGIN_GENERATED || ComesFromAnswer(candidate.failure().kind()) ||
      !candidate.waivers().empty())
    return;
  v1::Classes& classes = *dossier.mutable_summary().mutable_classes();
  if (candidate.duplicate_of() == 0) {
    classes.set_distinct(classes.distinct() + 1);
    // Its repeats need no verifying, and so may have settled before it.
    if (classes.since_new() > 0)
      classes.set_since_new(std::min(classes.since_new(), dossier.journal().CountDuplicatesAfter(
                                                              dossier.id(), candidate.id())));
    if (classes.since_new() < kRepeatsToWarn) Withdraw(dossier, v1::WARNING_KIND_NO_NEW_CLASSES);
    return;
  }
  classes.set_since_new(classes.since_new() + 1);
  if (classes.since_new() == kRepeatsToWarn && dossier.problem.search().policy() == "best_of_n")
    Warn(dossier, v1::WARNING_KIND_NO_NEW_CLASSES,
         absl::StrCat("the last ", kRepeatsToWarn,
                      " samples all repeated earlier ones, so more are unlikely to help; another "
                      "generator may"));
}

bool IsGroundwork(const Dossier& dossier, const v1::Candidate& candidate) {
  return candidate.origin() == v1::ORIGIN_SEED ||
         candidate.id() <= dossier.progress.rescored_through();
}

}  // namespace

void Arrived(Dossier& dossier, const v1::Candidate& candidate) {
  stored::Progress& progress = dossier.progress;
  v1::Counts& counts = *dossier.mutable_summary().mutable_counts();
  if (candidate.origin() == v1::ORIGIN_GENERATED) {
    counts.set_generated(counts.generated() + 1);
    v1::Yield& yield = YieldOf(dossier, candidate);
    yield.set_candidates(yield.candidates() + 1);
  }
  if (candidate.origin() == v1::ORIGIN_SUBMITTED) counts.set_submitted(counts.submitted() + 1);
  if (candidate.origin() == v1::ORIGIN_SEED) progress.set_groundwork(progress.groundwork() + 1);
  Count(dossier, candidate, v1::CANDIDATE_STATUS_PENDING, 1);
  if (!candidate.has_failure()) {
    progress.set_largest_candidate_bytes(
        std::max(progress.largest_candidate_bytes(), candidate.size_bytes()));
  }
  v1::Event event;
  event.mutable_candidate_added()->set_candidate_id(candidate.id());
  event.mutable_candidate_added()->set_origin(candidate.origin());
  dossier.Emit(event);
}

void Settled(Dossier& dossier, const v1::Candidate& candidate) {
  stored::Progress& progress = dossier.progress;
  Count(dossier, candidate, v1::CANDIDATE_STATUS_PENDING, -1);
  Count(dossier, candidate, candidate.status(), 1);
  CountGain(dossier, candidate, 1);
  if (IsGroundwork(dossier, candidate)) {
    progress.set_groundwork(progress.groundwork() - 1);
  } else {
    CountClass(dossier, candidate);
    progress.set_since_improvement(progress.since_improvement() + 1);
  }

  v1::Event event;
  v1::CandidateSettled& settled = *event.mutable_candidate_settled();
  settled.set_candidate_id(candidate.id());
  settled.set_status(candidate.status());
  settled.set_origin(candidate.origin());
  settled.set_failure_kind(candidate.failure().kind());
  if (candidate.has_score()) {
    Withdraw(dossier, v1::WARNING_KIND_SEED_FAILED);
    WatchForConstantScore(dossier, candidate.score());
    settled.set_score(candidate.score());
    settled.set_best(TakeTheLead(dossier, candidate));
    // A verdict that comes after the end leaves the winner alone, unless the search has to reopen.
    if (dossier.summary().state() != v1::PROBLEM_STATE_FINISHED || progress.leader().unaudited())
      Unseat(dossier);
  }
  dossier.Emit(event);

  if (candidate.origin() == v1::ORIGIN_SEED && candidate.has_failure() &&
      !dossier.progress.has_leader()) {
    Warn(dossier, v1::WARNING_KIND_SEED_FAILED,
         absl::StrCat("a seed failed (", Word(candidate.failure().kind()),
                      "), so the search starts by repairing it: ",
                      OneLine(Headline(candidate.failure().signal()), 300)));
  }
}

void Audited(Dossier& dossier, const v1::Candidate& candidate) {
  const v1::Audit& audit = candidate.audit();
  if (!audit.has_failure() && AuditStageDue(dossier.problem, candidate)) return;
  v1::Audits& audits = *dossier.mutable_summary().mutable_audits();
  if (audit.has_holdout_score()) {
    audits.set_scored(audits.scored() + 1);
    audits.set_mean_gap(audits.mean_gap() + (Gap(dossier, audit) - audits.mean_gap()) /
                                                static_cast<double>(audits.scored()));
  }
  if (audit.has_failure()) {
    audits.set_vetoed(audits.vetoed() + 1);
    Count(dossier, candidate, v1::CANDIDATE_STATUS_PASSED, -1);
    Count(dossier, candidate, v1::CANDIDATE_STATUS_VETOED, 1);
  } else {
    audits.set_passed(audits.passed() + 1);
  }
  if (candidate.id() == dossier.progress.leader().id()) Rerank(dossier);
  v1::Event event;
  event.mutable_candidate_audited()->set_candidate_id(candidate.id());
  *event.mutable_candidate_audited()->mutable_audit() = audit;
  dossier.Emit(event);
}

void Reset(Dossier& dossier) {
  v1::Summary& summary = dossier.mutable_summary();
  summary.clear_audits();
  dossier.progress.clear_leader();
  dossier.progress.clear_leaps();
  dossier.progress.clear_final_docket_id();
  Unseat(dossier);
  Publish(dossier);
  summary.clear_improvements();
  summary.clear_warnings();
  dossier.progress.clear_since_improvement();
  dossier.progress.clear_same_scores();
  Withdraw(dossier, v1::WARNING_KIND_BLOCKED);
  dossier.progress.clear_groundwork();
  dossier.progress.set_rescored_through(dossier.progress.last_candidate_id());

  const auto& stages = dossier.problem.stages();
  if (dossier.problem.candidate().kind() != v1::CANDIDATE_KIND_PATCH &&
      std::none_of(stages.begin(), stages.end(), [](const v1::Stage& stage) {
        return !stage.has_command() || Mentions(stage.command(), "{candidate}") ||
               Mentions(stage.produce(), "{candidate}");
      })) {
    Warn(dossier, v1::WARNING_KIND_CANDIDATE_UNUSED,
         "no stage names {candidate}, so none of them sees the candidate");
  }
}

void Reopened(Dossier& dossier, const v1::Candidate& candidate) {
  Count(dossier, candidate, candidate.status(), -1);
  CountGain(dossier, candidate, -1);
  Count(dossier, candidate, v1::CANDIDATE_STATUS_PENDING, 1);
  dossier.progress.set_largest_candidate_bytes(
      std::max(dossier.progress.largest_candidate_bytes(), candidate.size_bytes()));
  if (IsGroundwork(dossier, candidate))
    dossier.progress.set_groundwork(dossier.progress.groundwork() + 1);
}

void Amended(Dossier& dossier, const v1::Candidate& before, const v1::Candidate& after) {
  Count(dossier, before, before.status(), -1);
  Count(dossier, after, after.status(), 1);
  CountGain(dossier, before, -1);
  CountGain(dossier, after, 1);
  v1::Event event;
  event.mutable_candidate_amended()->set_candidate_id(after.id());
  *event.mutable_candidate_amended()->mutable_standing() = StandingOf(after);
  dossier.Emit(event);
}

void Rerank(Dossier& dossier) {
  const stored::Progress& progress = dossier.progress;
  dossier.progress.clear_leader();
  v1::ListCandidatesRequest best_first;
  best_first.set_order(v1::CANDIDATE_ORDER_BEST);
  dossier.journal().VisitCandidates(dossier.id(), best_first, 0, [&](const v1::Candidate& next) {
    SetLeader(dossier, next);
    return false;
  });
  auto& trend = *dossier.mutable_summary().mutable_improvements();
  while (!trend.empty() &&
         (!progress.has_leader() ||
          Reaches(dossier.problem.objective(), trend.rbegin()->score(), progress.leader().score())))
    trend.RemoveLast();
  if (progress.has_leader()) AddImprovement(dossier);
  if (progress.has_winner() && !dossier.candidate(progress.winner().id()).has_score())
    Unseat(dossier);
  Publish(dossier);
}

void Crown(Dossier& dossier, const v1::Selection& selection) {
  const v1::Finalist& finalist = selection.finalists(0);
  v1::Best& winner = *dossier.progress.mutable_winner() =
      BestOf(dossier, dossier.candidate(finalist.candidate_id()));
  winner.set_selection_id(selection.id());
  winner.set_score(finalist.confirmed().has_mean() ? finalist.confirmed().mean()
                                                   : finalist.score());
  if (finalist.confirmed().has_interval())
    *winner.mutable_interval() = finalist.confirmed().interval();
  if (selection.state() == v1::SELECTION_STATE_AWAITING_SIGN_OFF) winner.set_unapproved(true);
  Publish(dossier);
}

void Unseat(Dossier& dossier) {
  if (dossier.progress.final_selection_id() == 0) return;
  dossier.progress.clear_final_selection_id();
  dossier.progress.clear_winner();
  Publish(dossier);
}

}  // namespace coppice::scoreboard

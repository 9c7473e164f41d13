#include "server/search/approaches.h"

#include "absl/strings/str_cat.h"
#include "base/failure.h"
#include "base/limits.h"
#include "base/problem/approach.h"
#include "base/problem/cascade.h"
#include "base/problem/objective.h"
#include "server/convergence/step.h"
#include "server/search/warnings.h"

namespace coppice::approaches {
namespace {

constexpr int kLikeFailuresToBan = 6;

// The labels of the others say nothing of how well a method does.
bool WasJudged(const v1::Candidate& candidate) {
  const v1::FailureKind kind = candidate.failure().kind();
  return candidate.has_score() || candidate.status() == v1::CANDIDATE_STATUS_PARTIAL ||
         ComesFromStage(kind) || kind == v1::FAILURE_KIND_BANNED_APPROACH;
}

void Tally(const v1::Objective& objective, const v1::Candidate& candidate,
           stored::Approach& record) {
  v1::Approach& approach = *record.mutable_approach();
  approach.set_candidates(approach.candidates() + 1);
  // A step that is right so far is no sign that the method is spent.
  if (candidate.status() != v1::CANDIDATE_STATUS_PARTIAL)
    approach.set_since_gain(approach.since_gain() + 1);
  if (!candidate.has_score()) return;
  const Fitness fitness = FitnessOf(objective, candidate);
  const Fitness best = {Oriented(objective.goal(), approach.best_score()), record.best_tie_break()};
  const bool gains = !approach.has_best_score() || fitness > best;
  if (!gains && (fitness < best || candidate.id() > approach.best_id())) return;
  approach.set_best_id(candidate.id());
  approach.set_best_score(candidate.score());
  record.set_best_tie_break(fitness.tie_break);
  if (gains) approach.clear_since_gain();
}

void TallyFailure(const v1::Problem& problem, const v1::Candidate& candidate,
                  stored::Approach& record) {
  const double distance = StepOf(problem, candidate).distance.value;
  const bool alike =
      candidate.failure().signature() == record.signature() && distance >= record.least_distance();
  record.set_like_failures(!candidate.has_failure() ? 0 : alike ? record.like_failures() + 1 : 1);
  record.set_signature(candidate.failure().signature());
  if (!alike) record.set_least_distance(distance);
}

bool IsSpent(const v1::Problem& problem, const stored::Approach& record) {
  const int patience = problem.approaches().patience();
  // A ban would make independent samples depend on each other.
  const bool hopeless = !record.approach().has_best_score() &&
                        record.like_failures() >= kLikeFailuresToBan &&
                        problem.search().policy() != "best_of_n";
  return hopeless || (patience > 0 && record.approach().since_gain() >= patience);
}

// One that was used up can still succeed, or open again.
void Review(const v1::Problem& problem, stored::Approach& record, v1::ApproachCounts& counts) {
  v1::Approach& approach = *record.mutable_approach();
  const v1::ApproachSettings& settings = problem.approaches();
  const v1::Objective& objective = problem.objective();
  const bool open = approach.state() == v1::APPROACH_STATE_OPEN;
  const bool used_up = approach.state() == v1::APPROACH_STATE_USED_UP;
  const bool good =
      approach.has_best_score() &&
      (!objective.has_target() || Reaches(objective, approach.best_score(), objective.target()));
  if ((open || used_up) && good && settings.distinct() > 0 &&
      counts.succeeded() < kMaxForbiddenApproaches) {
    approach.set_state(v1::APPROACH_STATE_SUCCEEDED);
    counts.set_succeeded(counts.succeeded() + 1);
    if (used_up) counts.set_used_up(counts.used_up() - 1);
  } else if (used_up && approach.since_gain() == 0) {
    approach.set_state(v1::APPROACH_STATE_OPEN);
    counts.set_used_up(counts.used_up() - 1);
  } else if (open && IsSpent(problem, record) && counts.used_up() < kMaxForbiddenApproaches) {
    approach.set_state(v1::APPROACH_STATE_USED_UP);
    counts.set_used_up(counts.used_up() + 1);
  }
}

struct Change {
  v1::ApproachState before;
  v1::Approach after;
};

Change CountApproach(Dossier& dossier, const v1::Candidate& candidate) {
  const v1::Problem& problem = dossier.problem;
  const std::string key = ApproachKey(candidate.approach());
  v1::ApproachCounts& counts = *dossier.mutable_summary().mutable_approaches();
  stored::Approach record =
      dossier.journal().FindApproach(dossier.id(), key).value_or(stored::Approach());
  v1::Approach& approach = *record.mutable_approach();
  if (record.id() == 0) {
    counts.set_seen(counts.seen() + 1);
    record.set_id(counts.seen());
    approach.set_name(candidate.approach());
    approach.set_state(IsBanned(problem.approaches(), key) ? v1::APPROACH_STATE_BANNED
                                                           : v1::APPROACH_STATE_OPEN);
  }
  const v1::ApproachState before = approach.state();
  Tally(problem.objective(), candidate, record);
  TallyFailure(problem, candidate, record);
  Review(problem, record, counts);
  std::optional<double> fitness;
  if (approach.has_best_score())
    fitness = Oriented(problem.objective().goal(), approach.best_score());
  dossier.journal().PutApproach(dossier.id(), key, fitness, record);
  const bool used_up = approach.state() == v1::APPROACH_STATE_USED_UP;
  if (used_up != (before == v1::APPROACH_STATE_USED_UP))
    dossier.memory().NoteUsedUp(approach, candidate.id(), used_up ? 1 : -1);
  return {before, approach};
}

}  // namespace

bool Settled(Dossier& dossier, v1::Candidate& candidate) {
  if (!WasJudged(candidate)) return false;
  if (candidate.approach().empty()) {
    if (dossier.problem.approaches().distinct() > 0 && candidate.has_score() &&
        candidate.origin() == v1::ORIGIN_GENERATED) {
      Warn(dossier, v1::WARNING_KIND_NO_APPROACH,
           absl::StrCat(
               "#", candidate.id(),
               " passed with no approach, so it does not count towards `approaches.distinct`: "
               "its generator or a verifier must give the label"));
    }
    return false;
  }
  Withdraw(dossier, v1::WARNING_KIND_NO_APPROACH);
  const Change change = CountApproach(dossier, candidate);
  candidate.set_repeats_approach(change.before != v1::APPROACH_STATE_OPEN);
  if (change.after.state() == change.before) return false;
  if (change.after.state() == v1::APPROACH_STATE_OPEN) return true;
  v1::Event event;
  *event.mutable_approach_closed() = change.after;
  dossier.Emit(event);
  return change.before == v1::APPROACH_STATE_OPEN;
}

void Rebuild(Dossier& dossier) {
  for (const stored::Approach& closed : dossier.journal().BestApproaches(dossier.id(), false)) {
    if (closed.approach().state() == v1::APPROACH_STATE_USED_UP)
      dossier.memory().NoteUsedUp(closed.approach(), 0, -1);
  }
  dossier.journal().ForgetApproaches(dossier.id());
  v1::ApproachCounts& counts = *dossier.mutable_summary().mutable_approaches();
  counts.Clear();
  counts.set_wanted(dossier.problem.approaches().distinct());
  Withdraw(dossier, v1::WARNING_KIND_NO_APPROACH);
  dossier.journal().Replay(dossier.id(), [&](v1::Candidate stored) {
    const v1::Candidate candidate = BeforeAudit(std::move(stored));
    if (WasJudged(candidate) && !candidate.approach().empty()) CountApproach(dossier, candidate);
  });
}

}  // namespace coppice::approaches

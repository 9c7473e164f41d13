#pragma once

#include <optional>
#include <string>

#include "coppice/v1/candidate.pb.h"
#include "coppice/v1/problem.pb.h"

// Stages run in order, and the first that fails prunes the candidate.
namespace coppice {

inline bool IsOccasional(const v1::Stage& stage) {
  return stage.every() > 1 || stage.on_improvement();
}
// Every candidate that passes has been through it.
inline bool IsRegular(const v1::Stage& stage) {
  return !stage.holdout() && !IsOccasional(stage) && !stage.has_round();
}

// The model that does the stage, or null.
const v1::Model* ModelOf(const v1::Stage& stage);

// The last regular stage that reports metrics, a regression stage only if there is no other; or -1
// when all go by their exit code.
int ScoringStage(const v1::Problem& problem);
// Its settings; or those of no stage, for -1.
const v1::Stage& ScoringStageOf(const v1::Problem& problem);
// Each of these is -1 when there is none.
int RoundStage(const v1::Problem& problem);
int StageNamed(const v1::Problem& problem, const std::string& name);
// Its scores are a verifier's or a rubric's: no ratings, and no counts of tests.
bool IsMeasured(const v1::Problem& problem);
// Its candidates are patches, and their scores only count tests.
bool IsJudgedByTests(const v1::Problem& problem);
// Its candidates are patches, and regression stages are all that each goes through.
bool IsEnsemble(const v1::Problem& problem);
// The first stage after that one which is no holdout and has no round, or -1. The first of all
// comes after -1.
int NextStage(const v1::Problem& problem, int after);

// If the stage passed the candidate but left out a metric that the problem needs of it: a message
// with the metric wanted and those found. For a seed, that is a mistake in the problem.
std::optional<std::string> MissingMetric(const v1::Problem& problem, int stage,
                                         const v1::Verdict& verdict);

// Completes a verdict by the problem's rules: a rubric's arithmetic, a finite objective, the
// threshold, and bans on the `approach` that the candidate had so far.
void CompleteVerdict(const v1::Problem& problem, int stage, const std::string& approach,
                     v1::Verdict& verdict);
// Completes it, and folds it into `candidate`, which stays PENDING if it passed the stage.
void ApplyVerdict(const v1::Problem& problem, int stage, v1::Verdict& verdict,
                  v1::Candidate& candidate);
// For a candidate that has passed the scoring stage.
void MarkPassed(const v1::Problem& problem, v1::Candidate& candidate);
v1::Standing StandingOf(const v1::Candidate& candidate);
// Sets its `veto`, and takes its standing away.
void ImposeVeto(int64_t decision_id, bool descendants, v1::Candidate& candidate);
// The candidate as it would stand if its owner's veto, if any, were lifted.
v1::Candidate WithoutVeto(v1::Candidate candidate);

// Whether a failure of this kind comes from a limit that the problem sets, and so may lift.
bool IsLiftableGate(v1::FailureKind kind);
// Whether the candidate has a content that could be verified.
bool IsWhole(const v1::Candidate& candidate);
// See `Waiver.gate`.
inline constexpr char kDuplicateGate[] = "duplicate";
bool IsWaived(const v1::Candidate& candidate, const std::string& gate);
// As it would be had it never been audited. Policies, memory and briefs see no other.
v1::Candidate BeforeAudit(v1::Candidate candidate);
// The next holdout or skipped stage that it must pass to win.
std::optional<int> AuditStageDue(const v1::Problem& problem, const v1::Candidate& candidate);

// What the verdict has too much of, if anything.
std::optional<std::string> Oversize(const v1::Verdict& verdict);

// The failure of a candidate of that size, if it is above the problem's cap or the daemon's.
std::optional<v1::Failure> SizeFailure(const v1::Problem& problem, int64_t size_bytes);

}  // namespace coppice

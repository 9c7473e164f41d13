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
inline bool IsRegular(const v1::Stage& stage) { return !stage.holdout() && !IsOccasional(stage); }

// The last regular stage that reports metrics, or -1 when all go by their exit code.
int ScoringStage(const v1::Problem& problem);
// The first stage after that one which is no holdout, or -1. The first of all comes after -1.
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
// As it would be had it never been audited. Policies, memory and briefs see no other.
v1::Candidate BeforeAudit(v1::Candidate candidate);
// The next holdout or skipped stage that it must pass to win.
std::optional<int> AuditStageDue(const v1::Problem& problem, const v1::Candidate& candidate);

// What the verdict has too much of, if anything.
std::optional<std::string> Oversize(const v1::Verdict& verdict);

// The failure of a candidate of that size, if it is above the problem's cap or the daemon's.
std::optional<v1::Failure> SizeFailure(const v1::Problem& problem, int64_t size_bytes);

}  // namespace coppice

#pragma once

#include <optional>
#include <string>

#include "coppice/v1/candidate.pb.h"
#include "coppice/v1/problem.pb.h"

// Stages run in order, and the first that fails prunes the candidate.
namespace coppice {

// The last stage that reports metrics, or -1 when all go by their exit code.
int ScoringStage(const v1::Problem& problem);

// If the stage passed the candidate but left out a metric that the problem needs of it: a message
// with the metric wanted and those found. For a seed, that is a mistake in the problem.
std::optional<std::string> MissingMetric(const v1::Problem& problem, int stage,
                                         const v1::Verdict& verdict);

// Completes `verdict` by the problem's rules (a finite objective, the threshold, bans), and folds
// it into `candidate`, which stays PENDING only if another stage is to follow.
void ApplyVerdict(const v1::Problem& problem, int stage, v1::Verdict& verdict,
                  v1::Candidate& candidate);

// What the verdict has too much of, if anything.
std::optional<std::string> Oversize(const v1::Verdict& verdict);

// The failure of a candidate of that size, if it is above the problem's cap or the daemon's.
std::optional<v1::Failure> SizeFailure(const v1::Problem& problem, int64_t size_bytes);

}  // namespace coppice

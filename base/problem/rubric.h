#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "coppice/v1/problem.pb.h"
#include "coppice/v1/verdict.pb.h"

// The arithmetic that rubric.proto describes.
namespace coppice {

std::vector<const v1::RubricField*> FieldsOf(const v1::Rubric& rubric);

// Those that the rubric names, and that are not among `made`.
template <typename Artifacts>
std::vector<std::string> MissingArtifacts(const v1::Rubric& rubric, const Artifacts& made) {
  std::vector<std::string> missing(rubric.artifacts().begin(), rubric.artifacts().end());
  for (const v1::Artifact& artifact : made) std::erase(missing, artifact.name());
  return missing;
}

// INVALID_ARGUMENT unless it rates each field, in order, at one of its levels.
absl::Status CheckReview(const v1::Rubric& rubric, const v1::Review& review);

// Works out the metrics, the feedback and any failure from the verdict's reviews, which have been
// checked. Returns the total.
double ScoreReviews(const v1::Stage& stage, v1::Verdict& verdict);

}  // namespace coppice

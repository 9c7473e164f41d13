#pragma once

#include <vector>

#include "client/cli/target.h"

namespace coppice {

// All that a report on one problem rests on.
struct ReportFacts {
  static absl::StatusOr<ReportFacts> Gather(const Session& session);

  v1::Problem problem;
  v1::Summary summary;
  v1::GetFunnelResponse funnel;
  // The commonest first.
  std::vector<v1::Lesson> failures;
  std::vector<v1::Decision> decisions;

  // The rest is empty until a candidate has passed.

  v1::GetCandidateResponse best;
  // From its root to the best, without content.
  std::vector<v1::Candidate> lineage;
  std::string root_content;
  // The one that it won, or else the latest.
  v1::Selection selection;
};

}  // namespace coppice

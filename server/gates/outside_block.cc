// Stops a change outside the parent's markers. `CheckPatch` does that for each file of a patch.

#include "base/failure.h"
#include "base/source/markers.h"
#include "server/gates/gate.h"

namespace coppice {

std::optional<v1::Failure> StopOutsideBlock(const Arrival& arrival) {
  const v1::CandidateSettings& settings = arrival.problem.candidate();
  if (!arrival.parent || settings.kind() == v1::CANDIDATE_KIND_PATCH || settings.ignore_markers())
    return std::nullopt;
  const absl::Status markers = CheckMarkers(*arrival.parent, arrival.content);
  if (markers.ok()) return std::nullopt;
  return MakeFailure(v1::FAILURE_KIND_OUTSIDE_BLOCK, markers.message());
}

}  // namespace coppice

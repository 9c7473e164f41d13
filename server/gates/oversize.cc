// Stops what is above `candidate.max_size`, or the limit of all problems.

#include "base/problem/cascade.h"
#include "server/gates/gate.h"

namespace coppice {

std::optional<v1::Failure> StopOversize(const Arrival& arrival) {
  return SizeFailure(arrival.problem, std::ssize(arrival.content));
}

}  // namespace coppice

// Stops a copy of the parent, which a generator is told apart from other duplicates.

#include "base/failure.h"
#include "server/gates/gate.h"

namespace coppice {

std::optional<v1::Failure> StopUnchanged(const Arrival& arrival) {
  if (arrival.content != arrival.parent) return std::nullopt;
  return MakeFailure(v1::FAILURE_KIND_UNCHANGED, "the answer is exactly its parent");
}

}  // namespace coppice

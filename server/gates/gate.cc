#include "server/gates/gate.h"

namespace coppice {

// In order. Each is described in its own file.
#define COPPICE_GATES(X) \
  X(StopOversize)        \
  X(StopUnchanged)       \
  X(StopOutsideBlock)

#define COPPICE_DECLARE_GATE(stop) Gate stop;
COPPICE_GATES(COPPICE_DECLARE_GATE)

std::optional<v1::Failure> RunGates(const Arrival& arrival) {
#define COPPICE_LIST_GATE(stop) stop,
  for (Gate* gate : {COPPICE_GATES(COPPICE_LIST_GATE)}) {
    if (auto failure = gate(arrival)) return failure;
  }
  return std::nullopt;
}

}  // namespace coppice

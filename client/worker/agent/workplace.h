#pragma once

#include <functional>

#include "client/worker/models/ask.h"
#include "client/worker/sandbox/sandbox.h"

namespace coppice {

// What a task that works on a problem's files has at hand.
struct Workplace {
  const LocalBundle& bundle;
  fs::path scratch;
  const Endpoint& endpoint;
  // Only an agent needs one, so a machine that has none can still do the rest.
  std::function<absl::StatusOr<const Sandbox*>()> sandbox;
  v1::Budget allowance;
  int64_t seed = 0;
  std::stop_token stop;

  CallContext calls() const { return {endpoint, stop, allowance}; }
};

}  // namespace coppice

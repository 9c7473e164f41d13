#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "client/worker/models/credentials.h"
#include "client/worker/models/throttle.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// What the worker's operator has chosen, and what its calls of models share. Copies share it too.
struct Endpoint {
  // From the command line, so it goes before the problem's own `api_base`.
  std::string api_base;
  std::shared_ptr<Throttle> throttle = std::make_shared<Throttle>();
  std::shared_ptr<KeyRing> keys = std::make_shared<KeyRing>();
};

// What one task's calls of a model work with.
struct CallContext {
  const Endpoint& endpoint;
  std::stop_token stop;
  // The lease's.
  v1::Budget allowance;
};

}  // namespace coppice

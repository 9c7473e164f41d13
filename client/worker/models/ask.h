#pragma once

#include <stop_token>

#include <memory>
#include "absl/status/statusor.h"
#include "client/worker/models/chat.h"
#include "client/worker/models/throttle.h"

namespace coppice {

// What the worker's operator has chosen.
struct Endpoint {
  // From the command line, so it goes before the problem's own `api_base`.
  std::string api_base;
  // Copies share it.
  std::shared_ptr<Throttle> throttle = std::make_shared<Throttle>();
};

// One call, once the model's limits let it start. A provider's failure is the answer's fault, which
// names the URL. An error is CANCELLED when it was stopped, and FAILED_PRECONDITION when there is
// no key.
absl::StatusOr<ChatAnswer> Ask(const v1::Model& model, const std::vector<ChatMessage>& messages,
                               const Endpoint& endpoint, absl::Duration timeout,
                               const std::stop_token& stop, const Tools& tools = {});

}  // namespace coppice

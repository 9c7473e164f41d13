#pragma once

#include "client/worker/models/ask.h"

namespace coppice {

// The calls of one task that makes several. The earlier ones are paid for, so it waits out a fault
// that may pass, where a task of one call would be given back.
class Dialogue {
 public:
  Dialogue(const v1::Model& model, const Endpoint& endpoint, absl::Duration timeout,
           v1::Budget allowance, std::stop_token stop)
      : model_(model),
        endpoint_(endpoint),
        timeout_(timeout),
        allowance_(std::move(allowance)),
        stop_(std::move(stop)) {}

  // As `Ask`. After the first call, being stopped is a fault, so that what was spent is reported.
  absl::StatusOr<ChatAnswer> Say(const std::vector<ChatMessage>& messages, const Tools& tools = {});
  // Whether the allowance covers so many more calls, each twice as dear as the last.
  bool CanAfford(int calls) const;

  const v1::Usage& spent() const { return spent_; }
  const std::stop_token& stop() const { return stop_; }

 private:
  const v1::Model& model_;
  const Endpoint& endpoint_;
  const absl::Duration timeout_;
  const v1::Budget allowance_;
  const std::stop_token stop_;
  v1::Usage spent_;
  v1::Usage last_;
};

}  // namespace coppice

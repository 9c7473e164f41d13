#pragma once

#include "client/worker/models/ask.h"

namespace coppice {

// The calls of one task that makes several, which together keep within its allowance. The earlier
// ones are paid for, so it waits out a fault that may pass, where a task of one call would be given
// back.
class Dialogue {
 public:
  Dialogue(const v1::Model& model, CallContext context, absl::Duration timeout)
      : model_(model), context_(std::move(context)), timeout_(timeout) {}

  // As `Ask`. After the first call, being stopped is a fault, so that what was spent is reported;
  // and so is an allowance that cannot pay for the call.
  absl::StatusOr<ChatAnswer> Say(const std::vector<ChatMessage>& messages, const Tools& tools = {});
  // Whether the allowance covers so many more calls, each twice as dear as the last.
  bool CanAfford(int calls) const;

  // With what the calls that were cut off may have cost.
  const v1::Usage& spent() const { return spent_; }

 private:
  v1::Budget Left() const;
  int64_t MostPromptTokens(const std::vector<ChatMessage>& messages, const Tools& tools) const;
  void CountCutOff(v1::Usage seen, int64_t limit);

  const v1::Model& model_;
  const CallContext context_;
  const absl::Duration timeout_;
  v1::Usage spent_;
  // Of the last call that was answered.
  v1::Usage last_;
  int64_t last_prompt_bytes_ = 0;
};

}  // namespace coppice

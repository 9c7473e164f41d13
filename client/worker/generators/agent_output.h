#pragma once

#include <optional>
#include <string>

#include "client/worker/sandbox/process.h"
#include "coppice/v1/task.pb.h"
#include "coppice/v1/usage.pb.h"

namespace coppice {

// What a generator's command printed, whether as plain text or as the JSON of a known agent.
struct AgentOutput {
  // Its answer, or its last words.
  std::string words;
  v1::Usage usage;
  // It used a model whose price is not known, so the cost falls short.
  bool unpriced = false;
  // What went wrong, where its JSON says.
  std::string error;
  // Its message, if it ended because a subscription, a quota or a balance is used up.
  std::optional<std::string> limit;
};

// What is not in the generator's `output_format` is taken as plain text.
AgentOutput ReadAgentOutput(const v1::Generator& generator, const ProcessOutcome& outcome);

}  // namespace coppice

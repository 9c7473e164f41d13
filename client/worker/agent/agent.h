#pragma once

#include "client/worker/agent/toolbox.h"
#include "client/worker/models/dialogue.h"

namespace coppice {

// Lets the model use the tools until it answers without one, or has had `steps` calls, or the
// allowance runs low; before its last call it is told so. Returns its last answer, and adds the
// steps to the transcript.
absl::StatusOr<ChatAnswer> WorkWithTools(Dialogue& dialogue, const Toolbox& toolbox,
                                         std::vector<ChatMessage> messages, int steps,
                                         v1::Transcript& transcript);

}  // namespace coppice

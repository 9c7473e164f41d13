#pragma once

#include <optional>
#include <string>

#include "coppice/v1/problem.pb.h"

// The command lines of well-known coding agents.
namespace coppice {

enum class AgentFormat { kPlain, kClaude, kCodex, kGemini };

// Puts its command and output format in the place of a recipe that is known.
void ExpandRecipe(v1::CandidateKind kind, v1::Generator& generator);

// kPlain with no `output_format`, and with one that is not known.
AgentFormat FormatOf(const v1::Generator& generator);
// The model at whose price the agent's tokens are counted. It has a name only for codex, whose
// output tells neither its cost nor its model.
v1::Model BilledModelOf(const v1::Generator& generator);
// A warning, if this process has a key that the agent would pay with.
std::optional<std::string> KeyInPlaceOfSubscription(const v1::Generator& generator);

}  // namespace coppice

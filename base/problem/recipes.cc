#include "base/problem/recipes.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/text.h"

namespace coppice {
namespace {

// Each reads its prompt from the standard input, and prints its answer and its usage as JSON.
struct Recipe {
  const char* name;
  AgentFormat format;
  const char* command;
  // For one that answers as a model does, and for one that edits its working directory.
  const char* to_reply;
  const char* to_edit;
  // If one is set, the agent pays with it, and not with the user's subscription.
  std::array<const char*, 2> key_variables;
};

// Without `--verbose`, claude withholds an answer that took it past its budget.
constexpr Recipe kRecipes[] = {
    {"claude",
     AgentFormat::kClaude,
     "claude --print --no-session-persistence --output-format json "
     "${COPPICE_MAX_COST:+--max-budget-usd $COPPICE_MAX_COST}",
     "--verbose --tools '' --strict-mcp-config",
     "--permission-mode acceptEdits",
     {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}},
    {"codex",
     AgentFormat::kCodex,
     "codex exec --skip-git-repo-check --ephemeral --json",
     "--sandbox read-only",
     "--sandbox workspace-write",
     {"CODEX_API_KEY"}},
    {"gemini",
     AgentFormat::kGemini,
     "gemini --skip-trust --output-format json",
     "--approval-mode default",
     "--approval-mode auto_edit",
     {"GEMINI_API_KEY"}},
};

// From `NAME` or `NAME:MODEL`. The recipe is null if it is not known.
std::pair<const Recipe*, std::string> FindRecipe(const std::string& text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits(':', 1));
  const Recipe* recipe = std::ranges::find(kRecipes, parts.first, &Recipe::name);
  return {recipe == std::end(kRecipes) ? nullptr : recipe, parts.second};
}

}  // namespace

void ExpandRecipe(v1::CandidateKind kind, v1::Generator& generator) {
  const auto [recipe, model] = FindRecipe(generator.recipe());
  if (recipe == nullptr) return;
  if (generator.name().empty()) generator.set_name(generator.recipe());
  generator.set_output_format(generator.recipe());
  generator.mutable_command()->set_shell(absl::StrCat(
      recipe->command, " ", kind == v1::CANDIDATE_KIND_PATCH ? recipe->to_edit : recipe->to_reply,
      model.empty() ? "" : " --model " + ShellWord(model), " < {prompt}"));
}

AgentFormat FormatOf(const v1::Generator& generator) {
  const Recipe* recipe = FindRecipe(generator.output_format()).first;
  return recipe == nullptr ? AgentFormat::kPlain : recipe->format;
}

v1::Model BilledModelOf(const v1::Generator& generator) {
  v1::Model model;
  if (FormatOf(generator) == AgentFormat::kCodex)
    model.set_name(FindRecipe(generator.output_format()).second);
  return model;
}

std::optional<std::string> KeyInPlaceOfSubscription(const v1::Generator& generator) {
  const Recipe* recipe = FindRecipe(generator.output_format()).first;
  if (recipe == nullptr) return std::nullopt;
  for (const char* variable : recipe->key_variables) {
    if (variable == nullptr || Environment(variable).empty()) continue;
    return absl::StrCat(
        "$", variable, " is set, so ", recipe->name, " bills that key and not a subscription",
        recipe->format == AgentFormat::kGemini ? ", unless its settings choose a login" : "",
        ". To use the subscription, unset it");
  }
  return std::nullopt;
}

}  // namespace coppice

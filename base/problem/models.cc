#include "base/problem/models.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/enums.h"
#include "base/text.h"

namespace coppice {
namespace {

// Anthropic's SDKs expect an unstreamed answer above 21,333 tokens to outlast their ten minutes.
constexpr int64_t kUsualMessagesTokens = 16'000;

// Each reads its prompt from the standard input, and prints its answer.
struct Recipe {
  const char* name;
  const char* command;
  // For one that answers as a model does, and for one that edits its working directory.
  const char* to_reply;
  const char* to_edit;
};

constexpr Recipe kRecipes[] = {
    {"claude", "claude --print --no-session-persistence", "--tools '' --strict-mcp-config",
     "--permission-mode acceptEdits"},
    {"codex", "codex exec --skip-git-repo-check --ephemeral", "--sandbox read-only",
     "--sandbox workspace-write"},
    {"gemini", "gemini --skip-trust", "--approval-mode default", "--approval-mode auto_edit"},
};

std::pair<std::string, std::string> AtColon(const std::string& text) {
  return absl::StrSplit(text, absl::MaxSplits(':', 1));
}

}  // namespace

void FillModelDefaults(v1::Model& model) {
  const auto [prefix, rest] = AtColon(model.name());
  const auto provider = ParseEnum(v1::Provider_descriptor(), prefix);
  if (provider && !rest.empty() && model.provider() == v1::PROVIDER_UNSPECIFIED) {
    model.set_provider(static_cast<v1::Provider>(*provider));
    model.set_name(rest);
  }
  if (ApiOf(model) == v1::MODEL_API_MESSAGES && !model.has_max_tokens() &&
      !model.has_max_completion_tokens())
    model.set_max_tokens(kUsualMessagesTokens);
}

v1::ModelApi ApiOf(const v1::Model& model) {
  if (model.api() != v1::MODEL_API_UNSPECIFIED) return model.api();
  return model.provider() == v1::PROVIDER_ANTHROPIC ? v1::MODEL_API_MESSAGES : v1::MODEL_API_CHAT;
}

double CacheReadPrice(const v1::Model& model) {
  if (model.has_cached_input_price()) return model.cached_input_price();
  return model.input_price() * (model.provider() == v1::PROVIDER_ANTHROPIC ? 0.1 : 1);
}

double CacheWritePrice(const v1::Model& model) {
  if (model.has_cache_write_price()) return model.cache_write_price();
  return model.input_price() * (ApiOf(model) == v1::MODEL_API_MESSAGES ? 1.25 : 1);
}

void ExpandRecipe(v1::CandidateKind kind, v1::Generator& generator) {
  const auto [name, model] = AtColon(generator.recipe());
  const Recipe* recipe = std::ranges::find(kRecipes, name, &Recipe::name);
  if (recipe == std::end(kRecipes)) return;
  if (generator.name().empty()) generator.set_name(generator.recipe());
  generator.mutable_command()->set_shell(absl::StrCat(
      recipe->command, " ", kind == v1::CANDIDATE_KIND_PATCH ? recipe->to_edit : recipe->to_reply,
      model.empty() ? "" : " --model " + ShellWord(model), " < {prompt}"));
}

}  // namespace coppice

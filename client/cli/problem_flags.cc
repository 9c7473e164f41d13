#include "client/cli/problem_flags.h"

#include <spdlog/spdlog.h>

#include <limits>

#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/text.h"
#include "server/policies/policy.h"

namespace coppice {
namespace {

void WarnOfLostModel(const SearchClient& client, const ProblemFile& loaded) {
  const auto& generators = loaded.problem.generators();
  if (loaded.lines.contains("generators") || generators.empty() || !generators[0].has_mutate())
    return;
  const auto before = client.Send(About<v1::GetProblemRequest>(loaded.problem.name()));
  if (!before.ok() || before->problem().generators().empty()) return;
  if (const v1::Generator& last = before->problem().generators(0); last.has_model()) {
    spdlog::warn("with no --model, this search goes on by mutation; last time it had --model {}",
                 Printable(ShellWord(last.model().name())));
  }
}

}  // namespace

void ProblemFlags::Declare(Flags& flags) {
  constexpr int64_t kAny = std::numeric_limits<int64_t>::max();
  flags.Required("PROBLEM", location, "A folder with a problem.yaml, or that file");
  flags.Number("--candidates", overrides.candidates, 0, kAny,
               "The budget of candidates, as a total. A larger one reopens a finished search");
  flags.MaxCost(overrides.max_cost);
  flags.Text("--model", "NAME", overrides.model,
             "Generate with this model, and judge with it unless a rubric names its own. With "
             "none, numbers and operators are mutated");
  flags.Text(
      "--recipe", "NAME", overrides.recipe,
      "Generate with this coding agent alone: claude, codex or gemini, with :MODEL if wished");
  flags.Text("--policy", "NAME", overrides.policy,
             "How parents are chosen: " + absl::StrJoin(PolicyNames(), ", ") +
                 ". Default: the problem's, or auto");
  flags.Number("--seed", overrides.seed, 0, kAny, "Every random choice follows from it");
  flags.Text("--name", "NAME", overrides.name, "Store the search under this name");
  flags.Switch("--rescore", rescore,
               "If the scoring has changed, verify the stored candidates again. No model is called "
               "for that");
}

absl::StatusOr<v1::SubmitProblemResponse> Submit(const SearchClient& client,
                                                 const ProblemFile& loaded, bool rescore,
                                                 bool reverify) {
  RETURN_IF_ERROR(client.UploadFiles(
      loaded.problem, [&](const v1::File& file) { return loaded.SourceOf(file.path()); }));
  v1::SubmitProblemRequest request;
  *request.mutable_problem() = loaded.problem;
  request.mutable_inline_files()->insert(loaded.inline_files.begin(), loaded.inline_files.end());
  request.set_rescore(rescore);
  request.set_reverify(reverify);
  WarnOfLostModel(client, loaded);
  auto response = client.Send(request);
  if (ReasonOf(response.status()) == v1::ERROR_REASON_SCORING_CHANGED) {
    return Error(
        v1::ERROR_REASON_SCORING_CHANGED, response.status().message(),
        "\nPass --rescore to verify the stored candidates again, with no generator call, or "
        "--name to start afresh. "
        "A file that no verifier reads can go under `ignore`.");
  }
  RETURN_IF_ERROR(loaded.Locate(response.status()));
  for (const std::string& change : response->changes())
    spdlog::info("changed since last time: {}", Printable(change));
  if (response->rescored())
    spdlog::info("the old scores are void, and the stored candidates are verified again");
  return response;
}

void ModelFlags::Declare(Flags& flags) {
  flags.Text("--model", "NAME", name, "The model, as for `run`");
  flags.Text("--api-base", "URL", api_base,
             "The endpoint of every model. Default: $OPENAI_BASE_URL, or its provider's");
}

void SandboxFlag::Declare(Flags& flags) {
  flags.Choice(
      "--sandbox", word, {"bubblewrap", "landlock", "none"},
      "`landlock` needs no user namespaces. With `none`, verifiers and candidates have all "
      "of your rights. Default: $COPPICE_SANDBOX, or bubblewrap");
  flags.FromEnvironment("--sandbox", "COPPICE_SANDBOX");
}

Sandbox::Kind SandboxFlag::kind() const {
  if (word == "landlock") return Sandbox::Kind::kLandlock;
  return word == "none" ? Sandbox::Kind::kNone : Sandbox::Kind::kBubblewrap;
}

}  // namespace coppice

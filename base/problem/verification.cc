#include "base/problem/verification.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "base/limits.h"
#include "base/problem/cascade.h"
#include "base/problem/command.h"
#include "base/problem/defaults.h"
#include "base/signals/secrets.h"
#include "base/text.h"

namespace coppice {

v1::Verification VerificationFor(const v1::Problem& problem, int stage,
                                 const std::vector<v1::Document>& context,
                                 std::vector<v1::Artifact> artifacts) {
  v1::Verification task;
  task.set_suffix(problem.candidate().suffix());
  *task.mutable_stage() = problem.stages(stage);
  *task.mutable_objective() = problem.objective();
  task.set_kind(problem.candidate().kind());
  if (task.stage().has_rubric() || task.stage().has_manual())
    task.set_statement(problem.statement());
  if (task.stage().has_rubric()) {
    task.mutable_context()->Assign(context.begin(), context.end());
    *task.mutable_rules() = problem.prompt().rules();
    std::erase_if(artifacts, [&](const v1::Artifact& artifact) {
      return std::ranges::count(task.stage().rubric().artifacts(), artifact.name()) == 0;
    });
    for (v1::Artifact& artifact : artifacts) {
      std::string text = ToUtf8(artifact.content());
      MaskSecrets(text);
      artifact.set_content(HeadAndTail(text, kMaxArtifactBytesShown));
    }
  }
  for (v1::Artifact& artifact : artifacts) *task.add_artifacts() = std::move(artifact);
  return task;
}

v1::Workshop WorkshopFor(const v1::Problem& problem) {
  v1::Workshop workshop;
  *workshop.mutable_repository() = problem.repository();
  *workshop.mutable_ignore() = problem.ignore();
  const auto first = std::ranges::find_if(problem.stages(), [](const v1::Stage& stage) {
    return IsSandboxed(stage) && IsRegular(stage);
  });
  v1::Stage& stage = *workshop.mutable_stage();
  if (first != problem.stages().end()) stage = *first;
  if (!stage.has_regression() && stage.result() != v1::RESULT_KIND_EXIT_CODE) stage.clear_command();
  if (!stage.private_().empty() || stage.has_produce()) stage.clear_command();
  stage.clear_private_();
  stage.clear_produce();
  stage.clear_python();
  stage.clear_regression();
  stage.clear_network();
  stage.clear_gpus();
  auto& variables = *stage.mutable_env();
  variables.erase(
      std::remove_if(variables.begin(), variables.end(),
                     [](const std::string& entry) { return !absl::StrContains(entry, '='); }),
      variables.end());
  FillLimits(stage);
  return workshop;
}

}  // namespace coppice

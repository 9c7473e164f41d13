#include "base/problem/verification.h"

#include <algorithm>

#include "base/limits.h"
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
  if (task.stage().has_rubric()) {
    task.set_statement(problem.statement());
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

}  // namespace coppice

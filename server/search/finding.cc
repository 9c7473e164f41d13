#include "server/search/finding.h"

#include "base/failure.h"
#include "base/times.h"

namespace coppice {

void Finding::Sign(const stored::Lease& lease, absl::Time now) {
  verdict.set_seed(lease.seed());
  verdict.set_worker(lease.worker_name());
  *verdict.mutable_create_time() = ToProto(now);
}

void Finding::Store(const Dossier& dossier, const stored::Task& task) {
  verdict.set_verifier_version(dossier.progress.verifier_version());
  verdict.set_kind(task.kind());
  dossier.journal().AddVerdict(dossier.id(), task.candidate_id(), verdict, logs);
  if (!artifacts.empty() && task.candidate_id() != 0 &&
      (task.kind() != v1::TASK_KIND_RERUN || task.afresh()))
    dossier.journal().ReplaceArtifacts(dossier.id(), ArtifactOwner(task), artifacts);
}

std::optional<Finding> EarlierFinding(const Dossier& dossier, const stored::Task& task) {
  const v1::Stage& stage = dossier.problem.stages(task.stage());
  const auto progress = dossier.progress.stages().find(stage.name());
  if ((!stage.has_rubric() && !stage.has_manual()) ||
      task.candidate_id() > dossier.progress.rescored_through() ||
      progress == dossier.progress.stages().end())
    return std::nullopt;
  std::optional<Finding> found;
  for (v1::Verdict& verdict : dossier.journal().GetVerdicts(dossier.id(), task.candidate_id())) {
    if (verdict.stage() != stage.name() || verdict.kind() == v1::TASK_KIND_RERUN ||
        verdict.verifier_version() < progress->second.since_version())
      continue;
    verdict.clear_logs();
    // What the daemon worked out is worked out again.
    if (verdict.failure().kind() == v1::FAILURE_KIND_BELOW_THRESHOLD) verdict.clear_failure();
    if (stage.has_rubric()) verdict.clear_metrics();
    found = {std::move(verdict)};
  }
  return found;
}

int64_t ArtifactOwner(const stored::Task& task) {
  return task.afresh() ? -task.trial().id() : task.candidate_id();
}

void Judgement::Sign(const stored::Task& task, const std::string& who, absl::Time now) {
  trial.MergeFrom(task.trial());
  trial.set_worker(who);
  *trial.mutable_create_time() = ToProto(now);
}

void RequireFinished(v1::Verdict& verdict) {
  if (verdict.partial() && !verdict.has_failure())
    *verdict.mutable_failure() = MakeFailure(v1::FAILURE_KIND_INVALID, "it is unfinished");
}

void NoteResult(Dossier& dossier, const v1::Stage& stage, bool passed) {
  if (!stage.doubtful()) return;
  passed ? dossier.ProgressOf(stage).set_passed_one(true)
         : dossier.ProgressOf(stage).set_failed_one(true);
}

}  // namespace coppice

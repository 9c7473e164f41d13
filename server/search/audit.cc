#include "server/search/audit.h"

#include <algorithm>

#include "base/failure.h"
#include "base/problem/cascade.h"
#include "server/search/scoreboard.h"
#include "server/selection/by_score.h"

namespace coppice {

Auditor::Auditor(Dossier& dossier, TaskBoard& tasks) : dossier_(dossier), tasks_(tasks) {
  for (const stored::Task& task : tasks_.All()) Follow(task);
}

bool Auditor::HasStages() const {
  return !std::ranges::all_of(dossier_.problem.stages(), IsRegular);
}

const stored::Task* Auditor::Next() {
  if (tasks_.IsOpen(task_id_)) return &tasks_.Get(task_id_);
  // With distinct approaches the best of each is a result, and those with no label count as one
  // more.
  const int distinct = dossier_.problem.approaches().distinct();
  const v1::Selection leaders =
      SelectByScore(dossier_.journal(), dossier_.id(), distinct + 1, distinct > 0);
  for (const v1::Finalist& finalist : leaders.finalists()) {
    const auto stage = AuditStageDue(
        dossier_.problem, dossier_.journal().GetCandidate(dossier_.id(), finalist.candidate_id()));
    if (!stage) continue;
    stored::Task task;
    task.set_role(v1::ROLE_VERIFY);
    task.set_candidate_id(finalist.candidate_id());
    task.set_stage(*stage);
    task.set_audit(true);
    Follow(tasks_.Post(task));
    return &tasks_.Get(task_id_);
  }
  return nullptr;
}

void Auditor::Judge(const stored::Lease& lease, Finding finding) {
  if (finding.verdict.partial() && !finding.verdict.has_failure())
    *finding.verdict.mutable_failure() = MakeFailure(v1::FAILURE_KIND_INVALID, "it is unfinished");
  CompleteVerdict(dossier_.problem, lease.task().stage(), "", finding.verdict);
  finding.Store(dossier_, lease);
  Record(lease.task(), finding.verdict);
}

void Auditor::SetAside(const stored::Task& task, const std::string& why) {
  v1::Verdict verdict;
  *verdict.mutable_failure() = MakeFailure(v1::FAILURE_KIND_SET_ASIDE, why);
  verdict.mutable_failure()->set_stage(dossier_.problem.stages(task.stage()).name());
  Record(task, verdict);
}

void Auditor::Record(const stored::Task& task, const v1::Verdict& verdict) {
  const v1::Stage& stage = dossier_.problem.stages(task.stage());
  v1::Candidate candidate = dossier_.journal().GetCandidate(dossier_.id(), task.candidate_id());
  tasks_.Close(task.id());
  v1::Audit& audit = *candidate.mutable_audit();
  audit.set_visible_score(candidate.score());
  if (const auto found = verdict.metrics().find(dossier_.problem.objective().metric());
      stage.holdout() && found != verdict.metrics().end())
    audit.set_holdout_score(found->second);
  if (verdict.has_failure()) {
    *audit.mutable_failure() = verdict.failure();
    candidate.set_status(v1::CANDIDATE_STATUS_VETOED);
    candidate.clear_score();
  } else {
    audit.add_passed_stages(stage.name());
  }
  dossier_.journal().AmendCandidate(dossier_.id(), candidate);
  if (verdict.has_failure() || !AuditStageDue(dossier_.problem, candidate))
    scoreboard::Audited(dossier_, candidate);
}

}  // namespace coppice

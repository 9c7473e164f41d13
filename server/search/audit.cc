#include "server/search/audit.h"

#include <algorithm>

#include "base/failure.h"
#include "base/problem/cascade.h"
#include "server/search/finalists.h"

namespace coppice {

bool Auditor::HasStages() const {
  return std::ranges::any_of(dossier_.problem.stages(), [](const v1::Stage& stage) {
    return stage.holdout() || IsOccasional(stage);
  });
}

bool Auditor::AuditLeaders() {
  // With distinct approaches the best of each is a result, and those with no label count as one
  // more.
  const int distinct = dossier_.problem.approaches().distinct();
  while (HasStages() && !IsBusy()) {
    const std::vector<v1::Finalist> leaders = BestFinalists(dossier_, distinct + 1, distinct > 0);
    const auto due = std::ranges::find_if(leaders, [&](const v1::Finalist& leader) {
      return AuditStageDue(dossier_.problem, dossier_.candidate(leader.candidate_id())).has_value();
    });
    if (due == leaders.end()) break;
    Audit(due->candidate_id());
  }
  return IsBusy();
}

bool Auditor::Audit(int64_t candidate_id) {
  while (!IsBusy()) {
    const v1::Candidate candidate = dossier_.candidate(candidate_id);
    const auto stage = AuditStageDue(dossier_.problem, candidate);
    if (!stage || !candidate.has_score()) return false;
    const stored::Task task =
        tasks_.Post(StageTask(dossier_.problem, v1::TASK_KIND_AUDIT, *stage, candidate_id));
    if (auto earlier = EarlierFinding(dossier_, task)) Judge(task, *std::move(earlier));
  }
  return true;
}

void Auditor::Judge(const stored::Task& task, Finding finding) {
  RequireFinished(finding.verdict);
  CompleteVerdict(dossier_.problem, task.stage(), "", finding.verdict);
  finding.Store(dossier_, task);
  Record(task, finding.verdict);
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
  history_.Change(candidate, CandidateHistory::Cause::kAudit);
  NoteResult(dossier_, stage, !verdict.has_failure());
}

}  // namespace coppice

#include "server/search/reruns.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/enums.h"
#include "base/problem/cascade.h"
#include "base/signals/signal.h"
#include "base/text.h"
#include "server/search/tasks.h"

namespace coppice {
namespace {

// The stages of a rerun that starts from the first.
std::vector<int> StagesOf(const v1::Problem& problem, const v1::Candidate& candidate) {
  const int scoring = ScoringStage(problem);
  std::vector<int> stages;
  int last_regular = 0;
  for (int i = 0; i < (scoring < 0 ? problem.stages_size() : scoring + 1); ++i) {
    const v1::Stage& stage = problem.stages(i);
    if (!IsRegular(stage)) continue;
    last_regular = i;
    if (i == scoring ||
        (!stage.has_rubric() && !stage.has_manual() && !IsWaived(candidate, stage.name())))
      stages.push_back(i);
  }
  return stages.empty() ? std::vector{last_regular} : stages;
}

}  // namespace

stored::Task FirstOfRerun(const Dossier& dossier, int64_t candidate_id) {
  const std::vector<int> stages = StagesOf(dossier.problem, dossier.candidate(candidate_id));
  const bool afresh = ScoringStage(dossier.problem) < 0 ||
                      !dossier.journal().GetArtifacts(dossier.id(), candidate_id, false).empty();
  stored::Task task = StageTask(dossier.problem, v1::TASK_KIND_RERUN,
                                afresh ? stages.front() : stages.back(), candidate_id);
  task.set_afresh(afresh);
  return task;
}

std::optional<stored::Task> NextOfRerun(const Dossier& dossier, const stored::Task& task,
                                        Finding& finding, v1::Trial& trial) {
  const v1::Problem& problem = dossier.problem;
  const v1::Candidate candidate = dossier.candidate(task.candidate_id());
  v1::Verdict& verdict = finding.verdict;
  RequireFinished(verdict);
  CompleteVerdict(problem, task.stage(), "", verdict);
  finding.Store(dossier, task);
  const std::vector<int> stages = StagesOf(problem, candidate);
  if (const auto next = std::ranges::upper_bound(stages, task.stage());
      next != stages.end() && !verdict.has_failure()) {
    stored::Task following = StageTask(problem, v1::TASK_KIND_RERUN, *next, task.candidate_id());
    following.set_id(task.id());
    following.set_afresh(task.afresh());
    following.set_selection_id(task.selection_id());
    *following.mutable_trial() = task.trial();
    return following;
  }
  if (task.afresh()) dossier.journal().ReplaceArtifacts(dossier.id(), ArtifactOwner(task), {});
  const auto score = verdict.metrics().find(problem.objective().metric());
  // To leave out the runs below a threshold would flatter the mean.
  const bool counts = !verdict.has_failure() || IsWaived(candidate, verdict.stage()) ||
                      (verdict.failure().kind() == v1::FAILURE_KIND_BELOW_THRESHOLD &&
                       task.stage() == ScoringStage(problem));
  if (counts && (ScoringStage(problem) < 0 || score != verdict.metrics().end())) {
    trial.set_score(ScoringStage(problem) < 0 ? 1 : score->second);
  } else {
    trial.set_failure(absl::StrCat(Word(verdict.failure().kind()), ": ",
                                   OneLine(Headline(verdict.failure().signal()), 300)));
  }
  return std::nullopt;
}

}  // namespace coppice

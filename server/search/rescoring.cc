#include "server/search/rescoring.h"

#include "base/failure.h"
#include "base/problem/cascade.h"
#include "base/problem/changes.h"
#include "server/search/scoreboard.h"

namespace coppice {
namespace {

void Unlearn(const Dossier& dossier) {
  for (int64_t id = 1; id <= dossier.progress.last_candidate_id(); ++id) {
    for (const v1::Verdict& verdict : dossier.journal().GetVerdicts(dossier.id(), id)) {
      if (verdict.kind() == v1::TASK_KIND_VERIFY &&
          verdict.verifier_version() == dossier.progress.verifier_version())
        dossier.memory().NoteRuledOut(verdict, id, -1);
    }
  }
  dossier.journal().Replay(dossier.id(), [&](v1::Candidate candidate) {
    if (!ComesFromAnswer(candidate.failure().kind()))
      dossier.memory().Unlearn(BeforeAudit(std::move(candidate)));
  });
}

// By name, and by all that can change what it finds.
bool IsAsItWas(const v1::Problem& before, const v1::Stage& stage) {
  const int index = StageNamed(before, stage.name());
  if (index < 0) return false;
  v1::Problem was;
  v1::Problem is;
  *was.add_stages() = before.stages(index);
  *is.add_stages() = stage;
  return Compare(was, is).scoring.empty();
}

void RenewStages(const v1::Problem& before, Dossier& dossier) {
  auto old = std::exchange(*dossier.progress.mutable_stages(), {});
  for (const v1::Stage& stage : dossier.problem.stages())
    dossier.ProgressOf(stage).set_since_version(IsAsItWas(before, stage)
                                                    ? old[stage.name()].since_version()
                                                    : dossier.progress.verifier_version());
  const int round = RoundStage(dossier.problem);
  if (round >= 0 && IsAsItWas(before, dossier.problem.stages(round))) return;
  dossier.progress.clear_round();
  dossier.mutable_summary().clear_rounds();
}

v1::Candidate Unverified(const v1::Candidate& verified, bool keeps_measurement) {
  v1::Candidate candidate = verified;
  if (verified.status() != v1::CANDIDATE_STATUS_PENDING)
    *candidate.mutable_previous() = StandingOf(BeforeAudit(verified));
  if (!keeps_measurement) candidate.clear_measurement();
  candidate.clear_score();
  candidate.clear_metrics();
  candidate.clear_feedback();
  candidate.clear_failure();
  candidate.clear_duplicate_of();
  candidate.clear_cases();
  candidate.clear_equivalence_key();
  candidate.clear_gained();
  candidate.clear_leap();
  candidate.clear_repeats_approach();
  candidate.clear_skipped_stages();
  candidate.clear_audit();
  // Those that a stage's verdict called for go with the verdict.
  auto& waivers = *candidate.mutable_waivers();
  waivers.erase(
      std::remove_if(waivers.begin(), waivers.end(),
                     [](const v1::Waiver& waiver) { return !waiver.failure().stage().empty(); }),
      waivers.end());
  return candidate;
}

}  // namespace

void Rescore(const v1::Problem& before, Dossier& dossier, TaskBoard& tasks, Tree& tree) {
  const int round = RoundStage(dossier.problem);
  const int old_round = RoundStage(before);
  Unlearn(dossier);
  dossier.progress.set_verifier_version(dossier.progress.verifier_version() + 1);
  RenewStages(before, dossier);
  const bool same_round = dossier.progress.has_round();
  // A person may be at work on a round.
  tasks.CloseAll([&](const stored::Task& task) {
    return !IsGeneration(task) &&
           !(task.kind() == v1::TASK_KIND_ROUND && same_round && round == old_round);
  });
  scoreboard::Reset(dossier);
  dossier.journal().ForgetKeys(dossier.id());
  std::vector<Comeback> comebacks;
  for (int64_t id = 1; id <= dossier.progress.last_candidate_id(); ++id) {
    const v1::Candidate candidate = dossier.candidate(id);
    const bool same_text = candidate.duplicate_of() != 0 && candidate.equivalence_key().empty();
    if (same_text || ComesFromAnswer(candidate.failure().kind())) continue;
    if (same_round && candidate.failure().stage() == dossier.problem.stages(round).name()) {
      dossier.memory().Learn(candidate, "");
      continue;
    }
    v1::Candidate cleared = Unverified(candidate, same_round);
    dossier.journal().ReplaceArtifacts(dossier.id(), id, {});
    if (!candidate.has_veto()) {
      comebacks.push_back({candidate, std::move(cleared)});
      continue;
    }
    // It is verified only if the veto is lifted.
    cleared.set_status(v1::CANDIDATE_STATUS_VETOED);
    *cleared.mutable_veto()->mutable_before() = {};
    cleared.mutable_veto()->mutable_before()->set_status(v1::CANDIDATE_STATUS_PENDING);
    dossier.Restate(cleared);
    scoreboard::Amended(dossier, candidate, cleared);
  }
  tree.Reopen(std::move(comebacks));
  tree.Forgive();
}

}  // namespace coppice

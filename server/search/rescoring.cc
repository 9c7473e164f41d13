#include "server/search/rescoring.h"

#include "base/failure.h"
#include "base/problem/cascade.h"
#include "base/problem/changes.h"
#include "server/search/scoreboard.h"
#include "server/search/stored_gates.h"

namespace coppice {
namespace {

// Takes back what the verdicts that no longer count had ruled out.
void ForgetRuledOut(const v1::Problem& before, Dossier& dossier, bool same_round) {
  const int64_t version = dossier.progress.verifier_version();
  const int round = RoundStage(before);
  const int64_t rounds_since = same_round || round < 0
                                   ? version + 1
                                   : dossier.ProgressOf(before.stages(round)).since_version();
  Memory memory(dossier.journal(), dossier.id(), before);
  for (int64_t id = 1; id <= dossier.progress.last_candidate_id(); ++id) {
    for (const v1::Verdict& verdict : dossier.journal().GetVerdicts(dossier.id(), id)) {
      if ((verdict.kind() == v1::TASK_KIND_VERIFY && verdict.verifier_version() == version) ||
          (verdict.kind() == v1::TASK_KIND_ROUND && verdict.verifier_version() >= rounds_since))
        memory.NoteRuledOut(verdict, id, -1);
    }
  }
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
}

v1::Candidate Unverified(const v1::Candidate& verified, bool keeps_measurement) {
  v1::Candidate candidate = verified;
  if (verified.status() != v1::CANDIDATE_STATUS_PENDING)
    *candidate.mutable_previous() = StandingOf(BeforeAudit(verified));
  candidate.set_status(v1::CANDIDATE_STATUS_PENDING);
  candidate.clear_veto();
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

// For one that the other gates let in for the first time.
void ApplyDuplicateGate(const Dossier& dossier, v1::Candidate& candidate) {
  const std::string fingerprint = FingerprintOfStored(dossier, candidate.id());
  const int64_t original = dossier.journal().FindOriginal(dossier.id(), fingerprint);
  if (original == 0)
    return dossier.journal().SetFingerprint(dossier.id(), candidate.id(), fingerprint);
  if (IsWaived(candidate, kDuplicateGate)) return;
  candidate.set_status(v1::CANDIDATE_STATUS_DUPLICATE);
  candidate.set_duplicate_of(original);
}

// How a candidate stands before the new stages have seen it. Nothing if that is as it stood.
std::optional<v1::Candidate> Renewed(const v1::Problem& before, const Dossier& dossier,
                                     const v1::Candidate& old) {
  const bool same_text = old.duplicate_of() != 0 && old.equivalence_key().empty();
  // A copy may keep to a limit that its original breaks, since they can differ in comments.
  if (!IsWhole(old) ||
      (same_text && !IsLiftableGate(dossier.candidate(old.duplicate_of()).failure().kind())))
    return std::nullopt;
  const bool same_round = dossier.progress.has_round();
  if (same_round && old.failure().stage() == before.stages(RoundStage(before)).name()) {
    v1::Candidate failed = old;
    failed.clear_metrics();
    return failed;
  }
  v1::Candidate candidate = Unverified(old, same_round);
  if (auto failure = GateFailure(before, dossier, old)) {
    if (failure->signature() == old.failure().signature()) return std::nullopt;
    candidate.set_status(v1::CANDIDATE_STATUS_FAILED);
    *candidate.mutable_failure() = *std::move(failure);
    dossier.journal().SetFingerprint(dossier.id(), old.id(), "");
  } else if (same_text || IsLiftableGate(old.failure().kind())) {
    ApplyDuplicateGate(dossier, candidate);
  }
  // It is verified only if the veto is lifted.
  if (old.has_veto()) ImposeVeto(old.veto().decision_id(), old.veto().descendants(), candidate);
  dossier.journal().ReplaceArtifacts(dossier.id(), old.id(), {});
  return candidate;
}

}  // namespace

void Rescore(const v1::Problem& before, Dossier& dossier, TaskBoard& tasks,
             CandidateHistory& history, Tree& tree) {
  const int round = RoundStage(dossier.problem);
  const bool same_round = round >= 0 && IsAsItWas(before, dossier.problem.stages(round));
  ForgetRuledOut(before, dossier, same_round);
  dossier.progress.set_verifier_version(dossier.progress.verifier_version() + 1);
  RenewStages(before, dossier);
  if (!same_round) {
    dossier.progress.clear_round();
    dossier.mutable_summary().clear_rounds();
  }
  // A person may be at work on a round.
  tasks.CloseAll([&](const stored::Task& task) {
    return !IsGeneration(task) &&
           !(task.kind() == v1::TASK_KIND_ROUND && same_round && round == RoundStage(before));
  });
  scoreboard::Reset(dossier);
  dossier.journal().ForgetKeys(dossier.id());
  std::vector<v1::Candidate> pending;
  history.Rescore(before, [&] {
    for (int64_t id = 1; id <= dossier.progress.last_candidate_id(); ++id) {
      std::optional<v1::Candidate> renewed = Renewed(before, dossier, dossier.candidate(id));
      if (!renewed) continue;
      history.Change(*renewed, CandidateHistory::Cause::kAmendment);
      if (renewed->status() == v1::CANDIDATE_STATUS_PENDING) pending.push_back(*std::move(renewed));
    }
  });
  for (v1::Candidate& candidate : pending) tree.MoveOn(candidate, -1);
  history.Forgive();
}

}  // namespace coppice

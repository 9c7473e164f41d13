#include "server/search/tree.h"

#include <vector>

#include "base/failure.h"
#include "base/problem/cascade.h"
#include "base/signals/signal.h"
#include "base/times.h"
#include "server/search/approaches.h"
#include "server/search/scoreboard.h"

namespace coppice {

Tree::Tree(Dossier& dossier, TaskBoard& tasks)
    : dossier_(dossier), tasks_(tasks), neighbours_(dossier), alarm_(dossier) {
  Replay();
}

const stored::Task& Tree::Expand(const std::string& generator, const Turn& turn) {
  stored::Task task;
  task.set_role(v1::ROLE_GENERATE);
  v1::Expansion& expansion = *task.mutable_expansion() = strategy_->chooser().Next(
      turn, [&](int64_t a, int64_t b) { return neighbours_.LikenessOf(a, b); });
  expansion.set_generator(generator);
  if (expansion.parent_ids().empty() && dossier_.progress.scaffold_id() != 0)
    expansion.add_parent_ids(dossier_.progress.scaffold_id());
  strategy_->chooser().Start(expansion);
  return tasks_.Post(task);
}

void Tree::EndExpansion(const stored::Task& task) {
  if (tasks_.Close(task.id())) strategy_->chooser().Stop(task.expansion());
}

v1::Candidate Tree::Admit(Entry entry) {
  storage::Journal& journal = dossier_.journal();
  v1::Candidate& candidate = entry.candidate;
  candidate.set_id(dossier_.progress.last_candidate_id() + 1);
  dossier_.progress.set_last_candidate_id(candidate.id());
  *candidate.mutable_create_time() = ToProto(dossier_.world.now);
  if (candidate.has_failure()) {
    candidate.set_status(v1::CANDIDATE_STATUS_FAILED);
  } else if (const int64_t original = journal.FindOriginal(dossier_.id(), entry.fingerprint);
             original != 0) {
    candidate.set_status(v1::CANDIDATE_STATUS_DUPLICATE);
    candidate.set_duplicate_of(original);
    entry.fingerprint.clear();
  } else {
    candidate.set_status(v1::CANDIDATE_STATUS_PENDING);
  }

  neighbours_.Place(entry);
  journal.AddCandidate(dossier_.id(), candidate, entry.fingerprint, entry.sketch, entry.content,
                       entry.transcript);
  scoreboard::Arrived(dossier_, candidate);
  strategy_->chooser().Start(candidate.expansion());
  if (candidate.status() == v1::CANDIDATE_STATUS_PENDING) {
    MoveOn(candidate, -1);
  } else {
    Settle(candidate);
  }
  return std::move(candidate);
}

void Tree::Judge(const stored::Lease& lease, Finding finding) {
  const stored::Task& task = lease.task();
  tasks_.Close(task.id());
  v1::Verdict& verdict = finding.verdict;
  storage::Journal& journal = dossier_.journal();
  v1::Candidate candidate = journal.GetCandidate(dossier_.id(), task.candidate_id());
  ApplyVerdict(dossier_.problem, task.stage(), verdict, candidate);
  finding.Store(dossier_, lease);
  NoteRuledOut(verdict, candidate.id(), 1);
  if (!verdict.equivalence_key().empty() && !verdict.has_failure()) {
    const int among = verdict.partial() ? -1 - task.stage() : task.stage();
    const int64_t original =
        journal.ClaimKey(dossier_.id(), among, verdict.equivalence_key(), candidate.id());
    if (original != candidate.id()) {
      candidate.set_status(v1::CANDIDATE_STATUS_DUPLICATE);
      candidate.set_duplicate_of(original);
      candidate.clear_score();
      dossier_.progress.set_repeats(dossier_.progress.repeats() + 1);
    }
  }
  if (candidate.status() == v1::CANDIDATE_STATUS_PENDING) {
    MoveOn(candidate, task.stage(), finding.change);
  } else {
    Settle(candidate, finding.change);
  }
}

void Tree::SetAside(const stored::Task& task, const std::string& why) {
  tasks_.Close(task.id());
  v1::Candidate candidate = dossier_.journal().GetCandidate(dossier_.id(), task.candidate_id());
  candidate.set_status(v1::CANDIDATE_STATUS_FAILED);
  *candidate.mutable_failure() = MakeFailure(v1::FAILURE_KIND_SET_ASIDE, why);
  Distil(*candidate.mutable_failure());
  // It was never judged, so an owner may submit it again.
  dossier_.journal().ForgetFingerprint(dossier_.id(), candidate.id());
  Settle(candidate);
}

void Tree::Rescore() {
  for (const stored::Task& task : tasks_.All()) {
    if (task.role() == v1::ROLE_VERIFY) tasks_.Close(task.id());
  }
  storage::Journal& journal = dossier_.journal();
  for (int64_t id = 1; id <= dossier_.progress.last_candidate_id(); ++id) {
    for (const v1::Verdict& verdict : journal.GetVerdicts(dossier_.id(), id)) {
      if (!verdict.audit() && verdict.verifier_version() == dossier_.progress.verifier_version())
        NoteRuledOut(verdict, id, -1);
    }
  }
  dossier_.progress.set_verifier_version(dossier_.progress.verifier_version() + 1);
  scoreboard::Reset(dossier_);
  journal.ForgetKeys(dossier_.id());
  journal.Replay(dossier_.id(), [&](v1::Candidate candidate) {
    if (!ComesFromAnswer(candidate.failure().kind()))
      dossier_.memory().Unlearn(BeforeAudit(std::move(candidate)));
  });
  for (int64_t id = 1; id <= dossier_.progress.last_candidate_id(); ++id) {
    v1::Candidate candidate = journal.GetCandidate(dossier_.id(), id);
    const bool same_text = candidate.duplicate_of() != 0 && candidate.equivalence_key().empty();
    if (same_text || ComesFromAnswer(candidate.failure().kind())) continue;
    scoreboard::Reopened(dossier_, candidate);
    candidate.set_status(v1::CANDIDATE_STATUS_PENDING);
    candidate.clear_score();
    candidate.clear_metrics();
    candidate.clear_feedback();
    candidate.clear_failure();
    candidate.clear_duplicate_of();
    candidate.clear_cases();
    candidate.clear_equivalence_key();
    candidate.clear_gained();
    candidate.clear_repeats_approach();
    candidate.clear_skipped_stages();
    candidate.clear_audit();
    journal.UpdateCandidate(dossier_.id(), candidate, std::nullopt);
    journal.ReplaceArtifacts(dossier_.id(), id, {});
    MoveOn(candidate, -1);
  }
  approaches::Rebuild(dossier_);
  Forgive();
}

void Tree::Replay() {
  storage::Journal& journal = dossier_.journal();
  strategy_.emplace(journal, dossier_.progress, dossier_.problem);
  for (const stored::Task& task : tasks_.All()) {
    if (task.audit()) continue;
    strategy_->chooser().Start(
        task.role() == v1::ROLE_GENERATE
            ? task.expansion()
            : journal.GetCandidate(dossier_.id(), task.candidate_id()).expansion());
  }
}

void Tree::Forgive() {
  dossier_.progress.set_forgiven_through(dossier_.progress.last_candidate_id());
  Replay();
  alarm_.Update(strategy_->Diagnose());
}

void Tree::MoveOn(v1::Candidate& candidate, int after, const std::string& change) {
  const v1::Problem& problem = dossier_.problem;
  int next = NextStage(problem, after);
  for (; next >= 0 && !IsDue(problem.stages(next), candidate); next = NextStage(problem, next))
    candidate.add_skipped_stages(problem.stages(next).name());
  if (next < 0) {
    MarkPassed(problem, candidate);
    return Settle(candidate, change);
  }
  if (after >= 0 || !candidate.skipped_stages().empty())
    dossier_.journal().UpdateCandidate(dossier_.id(), candidate, std::nullopt);
  stored::Task task;
  task.set_role(v1::ROLE_VERIFY);
  task.set_candidate_id(candidate.id());
  task.set_stage(next);
  task.set_repair(candidate.expansion().operator_() == v1::OPERATOR_REPAIR ||
                  (candidate.origin() == v1::ORIGIN_SUBMITTED && !candidate.parent_ids().empty()));
  tasks_.Post(task);
}

bool Tree::IsDue(const v1::Stage& stage, const v1::Candidate& candidate) {
  if (IsRegular(stage)) return true;
  if (stage.every() > 0) {
    stored::StageProgress& progress = (*dossier_.progress.mutable_stages())[stage.name()];
    progress.set_reached(progress.reached() + 1);
    if ((progress.reached() - 1) % stage.every() == 0) return true;
  }
  if (!stage.on_improvement()) return false;
  v1::Candidate passed = candidate;
  MarkPassed(dossier_.problem, passed);
  return FitnessOf(dossier_.problem.objective(), passed) >
         strategy_->chooser().history().best().fitness;
}

void Tree::Settle(v1::Candidate& candidate, const std::string& change) {
  storage::Standing standing = {.settled = dossier_.progress.last_settled() + 1};
  dossier_.progress.set_last_settled(standing.settled);
  if (candidate.has_score()) {
    const Fitness fitness = FitnessOf(dossier_.problem.objective(), candidate);
    standing.fitness = fitness.score;
    standing.tie_break = fitness.tie_break;
    candidate.set_gained(strategy_->IsGain(candidate));
  }
  const bool changed_approach = approaches::Settled(dossier_, candidate);
  dossier_.journal().UpdateCandidate(dossier_.id(), candidate, standing);
  scoreboard::Settled(dossier_, candidate);
  Learn(candidate, change);
  if (changed_approach) {
    // Its earlier candidates cease to be parents, or become so again.
    Replay();
  } else {
    strategy_->chooser().Stop(candidate.expansion());
    strategy_->Observe(candidate);
  }
  alarm_.Update(strategy_->Diagnose());
  alarm_.Settled(candidate);
}

void Tree::NoteRuledOut(const v1::Verdict& verdict, int64_t candidate_id, int sign) {
  for (const std::string& hypothesis : verdict.ruled_out())
    dossier_.memory().Note(v1::LESSON_KIND_RULED_OUT, hypothesis, candidate_id, sign);
}

void Tree::Learn(const v1::Candidate& settled, const std::string& change) {
  Memory memory = dossier_.memory();
  const bool learnt = memory.Learn(settled, change);
  if (dossier_.problem.memory().has_advice()) {
    stored::AdviceProgress& advice = *dossier_.progress.mutable_advice();
    advice.set_settled(advice.settled() + 1);
    advice.set_learnt(advice.learnt() || learnt);
  }
  if (!settled.has_score() || settled.id() > dossier_.progress.rescored_through()) return;
  for (const v1::Verdict& verdict : dossier_.journal().GetVerdicts(dossier_.id(), settled.id())) {
    const v1::Failure& failure = verdict.failure();
    if (verdict.verifier_version() + 1 != dossier_.progress.verifier_version() || verdict.audit())
      continue;
    for (const std::string& test : failure.signal().failing_tests())
      memory.Note(v1::LESSON_KIND_MISJUDGING_TEST, test, settled.id());
  }
}

}  // namespace coppice

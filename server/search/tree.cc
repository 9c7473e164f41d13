#include "server/search/tree.h"

#include <vector>

#include "base/failure.h"
#include "base/problem/cascade.h"
#include "base/times.h"
#include "server/search/approaches.h"
#include "server/search/scoreboard.h"

namespace coppice {

Tree::Tree(Dossier& dossier, TaskBoard& tasks)
    : dossier_(dossier), tasks_(tasks), neighbours_(dossier) {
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
    Verify(candidate.id(), 0);
  } else {
    Settle(candidate);
  }
  return std::move(candidate);
}

void Tree::Judge(const stored::Lease& lease, Finding finding) {
  const stored::Task& task = lease.task();
  tasks_.Close(task.id());
  v1::Verdict& verdict = finding.verdict;
  verdict.set_verifier_version(dossier_.progress.verifier_version());
  verdict.set_seed(lease.seed());
  verdict.set_worker(lease.worker_name());
  *verdict.mutable_create_time() = ToProto(dossier_.world.now);

  storage::Journal& journal = dossier_.journal();
  v1::Candidate candidate = journal.GetCandidate(dossier_.id(), task.candidate_id());
  ApplyVerdict(dossier_.problem, task.stage(), verdict, candidate);
  journal.AddVerdict(dossier_.id(), candidate.id(), verdict, finding.logs);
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
    journal.UpdateCandidate(dossier_.id(), candidate, std::nullopt);
    Verify(candidate.id(), task.stage() + 1);
  } else {
    Settle(candidate);
  }
}

void Tree::SetAside(const stored::Task& task, const std::string& why) {
  tasks_.Close(task.id());
  v1::Candidate candidate = dossier_.journal().GetCandidate(dossier_.id(), task.candidate_id());
  candidate.set_status(v1::CANDIDATE_STATUS_FAILED);
  *candidate.mutable_failure() = MakeFailure(v1::FAILURE_KIND_SET_ASIDE, why);
  // It was never judged, so an owner may submit it again.
  dossier_.journal().ForgetFingerprint(dossier_.id(), candidate.id());
  Settle(candidate);
}

void Tree::Rescore() {
  for (const stored::Task& task : tasks_.All()) {
    if (task.role() == v1::ROLE_VERIFY) tasks_.Close(task.id());
  }
  storage::Journal& journal = dossier_.journal();
  dossier_.progress.set_verifier_version(dossier_.progress.verifier_version() + 1);
  scoreboard::Reset(dossier_);
  journal.ForgetKeys(dossier_.id());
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
    journal.UpdateCandidate(dossier_.id(), candidate, std::nullopt);
    Verify(id, 0);
  }
  approaches::Rebuild(dossier_);
  Replay();
}

void Tree::Replay() {
  storage::Journal& journal = dossier_.journal();
  strategy_.emplace(journal, dossier_.id(), dossier_.problem);
  for (const stored::Task& task : tasks_.All()) {
    strategy_->chooser().Start(
        task.role() == v1::ROLE_GENERATE
            ? task.expansion()
            : journal.GetCandidate(dossier_.id(), task.candidate_id()).expansion());
  }
}

void Tree::Verify(int64_t candidate_id, int stage) {
  stored::Task task;
  task.set_role(v1::ROLE_VERIFY);
  task.set_candidate_id(candidate_id);
  task.set_stage(stage);
  tasks_.Post(task);
}

void Tree::Settle(v1::Candidate& candidate) {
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
  // The earlier candidates of that approach cease to be parents, or become so again.
  if (changed_approach) return Replay();
  strategy_->chooser().Stop(candidate.expansion());
  strategy_->Observe(candidate);
}

}  // namespace coppice

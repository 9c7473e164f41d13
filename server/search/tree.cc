#include "server/search/tree.h"

#include <random>
#include <vector>

#include "base/failure.h"
#include "base/hash.h"
#include "base/problem/cascade.h"
#include "base/times.h"
#include "server/search/scoreboard.h"

namespace coppice {

Tree::Tree(Dossier& dossier, TaskBoard& tasks) : dossier_(dossier), tasks_(tasks) { Replay(); }

const stored::Task& Tree::Expand(const std::string& generator) {
  // Negative, so as not to share a seed with the task's worker.
  std::mt19937_64 random(
      DeriveSeed(dossier_.problem.search().seed(), -(dossier_.progress.last_task_id() + 1)));
  stored::Task task;
  task.set_role(v1::ROLE_GENERATE);
  *task.mutable_expansion() = policy_->Next(random);
  task.mutable_expansion()->set_generator(generator);
  policy_->Start(task.expansion());
  return tasks_.Post(task);
}

void Tree::EndExpansion(const stored::Task& task) {
  if (tasks_.Close(task.id())) policy_->Stop(task.expansion());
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

  journal.AddCandidate(dossier_.id(), candidate, entry.fingerprint, entry.content,
                       entry.transcript);
  scoreboard::Arrived(dossier_, candidate);
  policy_->Start(candidate.expansion());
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
  for (int64_t id = 1; id <= dossier_.progress.last_candidate_id(); ++id) {
    v1::Candidate candidate = journal.GetCandidate(dossier_.id(), id);
    if (candidate.status() == v1::CANDIDATE_STATUS_DUPLICATE ||
        ComesFromAnswer(candidate.failure().kind()))
      continue;
    scoreboard::Reopened(dossier_, candidate);
    candidate.set_status(v1::CANDIDATE_STATUS_PENDING);
    candidate.clear_score();
    candidate.clear_metrics();
    candidate.clear_feedback();
    candidate.clear_failure();
    journal.UpdateCandidate(dossier_.id(), candidate, std::nullopt);
    Verify(id, 0);
  }
  Replay();
}

void Tree::Replay() {
  storage::Journal& journal = dossier_.journal();
  policy_ = MakePolicy(dossier_.problem.search().policy());
  if (policy_ == nullptr) {
    throw storage::StorageError(
        absl::StrCat("the problem `", dossier_.problem.name(), "` uses the policy `",
                     dossier_.problem.search().policy(), "`, which needs a newer Coppice"));
  }
  journal.Replay(dossier_.id(),
                 [&](const v1::Candidate& candidate) { policy_->Observe(NodeOf(candidate)); });
  for (const stored::Task& task : tasks_.All()) {
    policy_->Start(task.role() == v1::ROLE_GENERATE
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

void Tree::Settle(const v1::Candidate& candidate) {
  const Node node = NodeOf(candidate);
  storage::Standing standing = {.settled = dossier_.progress.last_settled() + 1};
  dossier_.progress.set_last_settled(standing.settled);
  if (node.outcome == Node::Outcome::kPassed) {
    standing.fitness = node.fitness.score;
    standing.tie_break = node.fitness.tie_break;
  }
  dossier_.journal().UpdateCandidate(dossier_.id(), candidate, standing);
  scoreboard::Settled(dossier_, candidate);
  policy_->Stop(candidate.expansion());
  policy_->Observe(node);
}

Node Tree::NodeOf(const v1::Candidate& candidate) const {
  Node node = {.id = candidate.id(),
               .parent_id = candidate.parent_ids().empty() ? 0 : candidate.parent_ids(0)};
  if (candidate.has_score()) {
    node.outcome = Node::Outcome::kPassed;
    node.fitness = FitnessOf(dossier_.problem.objective(), candidate);
  } else if (ComesFromStage(candidate.failure().kind())) {
    node.outcome = Node::Outcome::kFailed;
  }
  return node;
}

}  // namespace coppice

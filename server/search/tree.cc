#include "server/search/tree.h"

#include "base/failure.h"
#include "base/problem/cascade.h"
#include "base/signals/signal.h"
#include "base/times.h"
#include "server/search/favourites.h"
#include "server/search/scoreboard.h"
#include "server/search/stored_gates.h"

namespace coppice {

namespace {

constexpr auto kStage = CandidateHistory::Cause::kStage;

void InheritVeto(const Dossier& dossier, v1::Candidate& candidate) {
  if (dossier.progress.last_decision_id() == 0) return;
  for (int i = candidate.expansion().operator_() == v1::OPERATOR_DRAFT ? 1 : 0;
       i < candidate.parent_ids_size(); ++i) {
    const v1::Veto veto = dossier.candidate(candidate.parent_ids(i)).veto();
    if (!veto.descendants()) continue;
    ImposeVeto(veto.decision_id(), true, candidate);
    return;
  }
}

}  // namespace

Tree::Tree(Dossier& dossier, TaskBoard& tasks, CandidateHistory& history)
    : dossier_(dossier),
      tasks_(tasks),
      history_(history),
      neighbours_(dossier),
      ladder_(dossier, tasks, history, neighbours_) {}

const stored::Task& Tree::Expand(const v1::Generator& generator, const Turn& turn) {
  scoreboard::Unseat(dossier_);
  Chooser& chooser = history_.strategy().chooser();
  stored::Task task;
  task.set_kind(v1::TASK_KIND_GENERATE);
  if (generator.has_manual()) *task.mutable_manual() = generator.manual();
  v1::Expansion& expansion = *task.mutable_expansion() =
      chooser.Next(turn, [&](int64_t a, int64_t b) { return neighbours_.LikenessOf(a, b); });
  Favour(dossier_.progress, chooser.history(), expansion);
  expansion.set_generator(generator.name());
  if (expansion.parent_ids().empty() && dossier_.progress.scaffold_id() != 0)
    expansion.add_parent_ids(dossier_.progress.scaffold_id());
  chooser.Start(expansion);
  return tasks_.Post(task);
}

void Tree::EndExpansion(const stored::Task& task) {
  if (tasks_.Close(task.id())) history_.EndExpansion(task.expansion());
}

v1::Candidate Tree::Admit(Entry entry, bool outdated) {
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

  InheritVeto(dossier_, candidate);
  neighbours_.Place(entry);
  history_.Add(entry);
  if (outdated && candidate.status() == v1::CANDIDATE_STATUS_PENDING) {
    if (const auto failure = GateFailure(dossier_.problem, dossier_, candidate)) {
      candidate.set_status(v1::CANDIDATE_STATUS_FAILED);
      *candidate.mutable_failure() = *failure;
      journal.SetFingerprint(dossier_.id(), candidate.id(), "");
    }
  }
  if (candidate.status() == v1::CANDIDATE_STATUS_PENDING) {
    // One that was imported with its score has no stage left.
    const bool scored = candidate.metrics().contains(dossier_.problem.objective().metric());
    MoveOn(candidate, scored ? dossier_.problem.stages_size() - 1 : -1);
  } else {
    history_.Change(candidate, kStage);
  }
  return std::move(candidate);
}

void Tree::Judge(const stored::Task& task, Finding finding) {
  tasks_.Close(task.id());
  v1::Candidate candidate = dossier_.candidate(task.candidate_id());
  Apply(task, std::move(finding), candidate);
}

void Tree::Judge(const stored::Task& task, const Judgement& judgement) {
  stored::Task next = task;
  const bool goes_on = ladder_.Record(judgement, next);
  if (goes_on) return tasks_.Replace(next);
  tasks_.Close(task.id());
  v1::Candidate candidate = dossier_.candidate(task.candidate_id());
  Place(next, candidate);
}

void Tree::Place(const stored::Task& task, v1::Candidate& candidate) {
  Finding finding = {task.so_far()};
  (*finding.verdict.mutable_metrics())[dossier_.problem.objective().metric()] =
      task.placement().rating();
  *finding.verdict.mutable_create_time() = ToProto(dossier_.world.now);
  candidate.set_matches(candidate.matches() + task.placement().opponent_ids_size());
  Apply(task, std::move(finding), candidate);
}

void Tree::Apply(const stored::Task& task, Finding finding, v1::Candidate& candidate) {
  v1::Verdict& verdict = finding.verdict;
  ApplyVerdict(dossier_.problem, task.stage(), verdict, candidate);
  finding.Store(dossier_, task);
  dossier_.memory().NoteRuledOut(verdict, candidate.id());
  if (candidate.origin() != v1::ORIGIN_SEED)
    NoteResult(dossier_, dossier_.problem.stages(task.stage()), !verdict.has_failure());
  if (!verdict.equivalence_key().empty() && !verdict.has_failure() &&
      !IsWaived(candidate, kDuplicateGate)) {
    const int among = verdict.partial() ? -1 - task.stage() : task.stage();
    const int64_t original = dossier_.journal().ClaimKey(dossier_.id(), among,
                                                         verdict.equivalence_key(), candidate.id());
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
    history_.Change(candidate, kStage, finding.change);
  }
}

void Tree::SetAside(const stored::Task& task, const std::string& why) {
  tasks_.Close(task.id());
  v1::Candidate candidate = dossier_.journal().GetCandidate(dossier_.id(), task.candidate_id());
  candidate.set_status(v1::CANDIDATE_STATUS_FAILED);
  *candidate.mutable_failure() = MakeFailure(v1::FAILURE_KIND_SET_ASIDE, why);
  Distil(*candidate.mutable_failure());
  // It was never judged, so an owner may submit it again.
  dossier_.journal().SetFingerprint(dossier_.id(), candidate.id(), "");
  history_.Change(candidate, kStage);
}

void Tree::MoveOn(v1::Candidate& candidate, int after, const std::string& diff) {
  const v1::Problem& problem = dossier_.problem;
  int next = NextStage(problem, after);
  for (; next >= 0 && !IsDue(problem.stages(next), candidate); next = NextStage(problem, next))
    candidate.add_skipped_stages(problem.stages(next).name());
  if (next < 0) {
    MarkPassed(problem, candidate);
    return history_.Change(candidate, kStage, diff);
  }
  stored::Task task = StageTask(problem, v1::TASK_KIND_VERIFY, next, candidate.id());
  if (problem.stages(next).has_tournament() && !ladder_.Enter(candidate, task))
    return Place(task, candidate);
  if (auto earlier = EarlierFinding(dossier_, task))
    return Apply(task, *std::move(earlier), candidate);
  if (after >= 0 || !candidate.skipped_stages().empty()) history_.Change(candidate, kStage);
  task.set_urgent(!candidate.waivers().empty());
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
         strategy().chooser().history().best().fitness;
}

}  // namespace coppice

#include "server/search/selections.h"

#include "base/enums.h"
#include "base/errors.h"
#include "base/problem/cascade.h"
#include "base/times.h"
#include "base/usage.h"
#include "server/search/cautions.h"
#include "server/search/finalists.h"
#include "server/search/reruns.h"
#include "server/search/scoreboard.h"
#include "server/selection/selector.h"

namespace coppice {
namespace {

bool IsOpen(const v1::Selection& selection) {
  return selection.state() == v1::SELECTION_STATE_RUNNING ||
         selection.state() == v1::SELECTION_STATE_AWAITING_SIGN_OFF;
}

// Without what the selectors noted on it.
v1::Finalist AsEntered(v1::Finalist finalist) {
  finalist.clear_confirmed();
  finalist.clear_agreement();
  finalist.clear_votes();
  finalist.clear_rating();
  return finalist;
}

}  // namespace

Selections::Selections(Dossier& dossier, TaskBoard& tasks, Auditor& auditor, const Ledger& ledger,
                       Neighbours& neighbours)
    : dossier_(dossier),
      tasks_(tasks),
      auditor_(auditor),
      ledger_(ledger),
      neighbours_(neighbours) {
  for (const int64_t id : dossier_.progress.open_selection_ids())
    open_[id] = dossier_.journal().FindSelection(dossier_.id(), id).value();
}

v1::Selection Selections::Start(const v1::SelectionSettings& settings, bool concludes,
                                int64_t docket_id) {
  stored::Progress& progress = dossier_.progress;
  v1::Selection selection;
  selection.set_id(progress.last_selection_id() + 1);
  progress.set_last_selection_id(selection.id());
  selection.set_docket_id(docket_id != 0 ? docket_id : selection.id());
  *selection.mutable_settings() = settings;
  selection.set_concludes(concludes);
  selection.set_verifier_version(progress.verifier_version());
  *selection.mutable_create_time() = ToProto(dossier_.world.now);
  for (v1::Finalist& finalist : Finalists(dossier_, settings))
    *selection.add_finalists() = std::move(finalist);
  if (concludes) {
    scoreboard::Unseat(dossier_);
    progress.set_final_selection_id(selection.id());
    progress.set_final_docket_id(selection.docket_id());
  }
  SetState(v1::SELECTION_STATE_RUNNING, selection);
  Advance();
  return dossier_.journal().FindSelection(dossier_.id(), selection.id()).value();
}

void Selections::Advance() {
  if (open_.empty()) return;
  const auto ids = dossier_.progress.open_selection_ids();
  for (const int64_t id : ids) {
    const v1::Selection& stored = open_.at(id);
    const bool void_now = stored.verifier_version() != dossier_.progress.verifier_version() ||
                          (stored.concludes() && id != dossier_.progress.final_selection_id());
    const bool waits =
        stored.state() != v1::SELECTION_STATE_RUNNING || (stored.concludes() && auditor_.IsBusy());
    if (!void_now && (waits || WithdrawUnpaid(open_.at(id)))) continue;
    v1::Selection selection = stored;
    void_now ? Abandon(selection) : Advance(selection);
  }
}

bool Selections::WithdrawUnpaid(v1::Selection& selection) {
  const auto is_own = [&](const stored::Task& task) {
    return task.selection_id() == selection.id();
  };
  const auto waits = [&](const stored::Task& task) {
    return is_own(task) && !tasks_.IsHeld(task.id());
  };
  if (const stored::Task* next = tasks_.FindUrgent(waits);
      next != nullptr && ledger_.Shortfall(*next)) {
    tasks_.CloseAll(waits);
    selection.set_cut_short(true);
    Save(selection);
  }
  return tasks_.FindUrgent(is_own) != nullptr;
}

// A winner that fails its audit is out, and the selectors go through their trials again without it.
void Selections::Advance(v1::Selection& selection) {
  while (true) {
    v1::Selection decided = selection;
    if (!Deliberate(decided)) return;
    if (!selection.concludes() ||
        !AuditStageDue(dossier_.problem, dossier_.candidate(decided.winner_id()))) {
      AddCautions(dossier_, decided);
      SetState(decided.concludes() && decided.settings().sign_off()
                   ? v1::SELECTION_STATE_AWAITING_SIGN_OFF
                   : v1::SELECTION_STATE_DECIDED,
               decided);
      if (decided.concludes()) scoreboard::Crown(dossier_, decided);
      return;
    }
    if (auditor_.Audit(decided.winner_id())) return;
  }
}

bool Selections::Deliberate(v1::Selection& selection) {
  Evidence evidence;
  dossier_.journal().VisitTrials(dossier_.id(), selection.docket_id(), 0, false,
                                 [&](const v1::Trial& trial) {
                                   evidence.Add(trial);
                                   return true;
                                 });
  if (selection.cut_short()) evidence.Close();
  std::map<int64_t, Fitness> fitness;
  Contest contest = {
      .evidence = evidence,
      .goal = dossier_.problem.objective().goal(),
      .fitness = [&](const v1::Finalist& finalist) { return fitness.at(finalist.candidate_id()); },
      .likeness = [&](int64_t a, int64_t b) { return neighbours_.LikenessOf(a, b); },
      .seed = DeriveSeed(dossier_.problem.search().seed(), selection.docket_id())};
  std::vector<v1::Finalist> out;
  for (v1::Finalist& finalist : *selection.mutable_finalists()) {
    const v1::Candidate candidate = dossier_.candidate(finalist.candidate_id());
    finalist.set_vetoed(!candidate.has_score());
    if (candidate.audit().has_holdout_score())
      finalist.set_holdout_score(candidate.audit().holdout_score());
    fitness[candidate.id()] = FitnessAsFinalist(dossier_.problem, candidate, finalist.score());
    (finalist.vetoed() ? out : contest.finalists).push_back(AsEntered(finalist));
  }
  if (contest.finalists.empty()) {
    Abandon(selection);
    return false;
  }
  RunSelectors(selection.settings(), contest);
  if (evidence.waiting()) {
    for (const v1::Finalist& noted : contest.finalists)
      *std::ranges::find(*selection.mutable_finalists(), noted.candidate_id(),
                         &v1::Finalist::candidate_id) = noted;
    for (const Question& question : evidence.TakeWanted()) Ask(selection, question);
    Save(selection);
    return !WithdrawUnpaid(selection) && Deliberate(selection);
  }
  selection.set_winner_id(contest.finalists[0].candidate_id());
  contest.finalists.insert(contest.finalists.end(), out.begin(), out.end());
  selection.mutable_finalists()->Assign(contest.finalists.begin(), contest.finalists.end());
  selection.mutable_evidence()->Assign(contest.findings.begin(), contest.findings.end());
  selection.mutable_cautions()->Assign(contest.cautions.begin(), contest.cautions.end());
  return true;
}

void Selections::Ask(const v1::Selection& selection, const Question& question) {
  const v1::Trial& trial = question.trial;
  stored::Task task = trial.kind() == v1::TASK_KIND_RERUN
                          ? FirstOfRerun(dossier_, trial.candidate_ids(0))
                          : JudgeTask(trial.kind(), question.judge);
  task.set_selection_id(selection.id());
  *task.mutable_trial() = trial;
  task.mutable_trial()->set_id(dossier_.NewTrialId());
  task.mutable_criticisms()->Assign(question.criticisms.begin(), question.criticisms.end());
  tasks_.Post(task);
}

bool Selections::Conclude() {
  const stored::Progress& progress = dossier_.progress;
  if (progress.has_leader() && progress.final_selection_id() == 0)
    Start(dossier_.problem.selection(), true, progress.final_docket_id());
  Advance();
  return open_.empty();
}

void Selections::AbandonAll() {
  while (!open_.empty()) {
    v1::Selection selection = open_.begin()->second;
    Abandon(selection);
  }
}

void Selections::Abandon(v1::Selection& selection) {
  tasks_.CloseAll([&](const stored::Task& task) { return task.selection_id() == selection.id(); });
  if (selection.id() == dossier_.progress.final_selection_id()) scoreboard::Unseat(dossier_);
  SetState(v1::SELECTION_STATE_ABANDONED, selection);
}

void Selections::Reconsider() {
  tasks_.CloseAll([&](const stored::Task& task) {
    return task.selection_id() != 0 &&
           std::ranges::any_of(task.trial().candidate_ids(),
                               [&](int64_t id) { return !dossier_.candidate(id).has_score(); });
  });
}

void Selections::Record(const stored::Task& task, const Judgement& judgement) {
  tasks_.Close(task.id());
  v1::Selection selection =
      dossier_.journal().FindSelection(dossier_.id(), task.selection_id()).value();
  if (!dossier_.journal().AddTrial(dossier_.id(), selection.docket_id(), judgement.trial,
                                   judgement.transcript))
    return;
  selection.set_trials(selection.trials() + 1);
  Save(selection);
}

void Selections::Record(const stored::Task& task, Finding finding) {
  Judgement result;
  if (const auto next = NextOfRerun(dossier_, task, finding, result.trial))
    return tasks_.Replace(*next);
  result.Sign(task, finding.verdict.worker(), dossier_.world.now);
  Record(task, result);
}

void Selections::Charge(int64_t selection_id, const v1::Usage& usage) {
  if (selection_id == 0 || usage.ByteSizeLong() == 0) return;
  v1::Selection selection = dossier_.journal().FindSelection(dossier_.id(), selection_id).value();
  AddUsage(*selection.mutable_spent(), usage);
  Save(selection);
}

absl::StatusOr<v1::Selection> Selections::SignOff(const v1::Decision& decision) {
  auto selection = dossier_.journal().FindSelection(dossier_.id(), decision.selection_id());
  if (!selection)
    return Error(v1::ERROR_REASON_SELECTION_NOT_FOUND, "`", dossier_.problem.name(),
                 "` has no such selection");
  if (selection->state() != v1::SELECTION_STATE_AWAITING_SIGN_OFF &&
      selection->state() != v1::SELECTION_STATE_DECIDED)
    return Error(v1::ERROR_REASON_WRONG_STATE, "selection ", selection->id(), " is ",
                 Word(selection->state()));
  const bool approves = decision.kind() == v1::DECISION_KIND_APPROVE;
  if (approves && (selection->verifier_version() != dossier_.progress.verifier_version() ||
                   !dossier_.candidate(selection->winner_id()).has_score()))
    return Error(v1::ERROR_REASON_WRONG_STATE, "the winner of selection ", selection->id(),
                 " has been vetoed or rescored since");
  *selection->mutable_sign_off() = decision;
  selection->mutable_sign_off()->set_candidate_id(selection->winner_id());
  SetState(approves ? v1::SELECTION_STATE_DECIDED : v1::SELECTION_STATE_REJECTED, *selection);
  if (selection->id() == dossier_.progress.final_selection_id())
    approves ? scoreboard::Crown(dossier_, *selection) : scoreboard::Unseat(dossier_);
  return *selection;
}

const v1::Selection* Selections::Running(const v1::SelectionSettings& settings) const {
  for (const auto& [id, selection] : open_) {
    if (selection.state() == v1::SELECTION_STATE_RUNNING &&
        selection.settings().SerializeAsString() == settings.SerializeAsString())
      return &selection;
  }
  return nullptr;
}

int64_t Selections::AwaitingSignOff() const {
  for (const auto& [id, selection] : open_) {
    if (selection.state() == v1::SELECTION_STATE_AWAITING_SIGN_OFF) return id;
  }
  return 0;
}

void Selections::SetState(v1::SelectionState state, v1::Selection& selection) {
  selection.set_state(state);
  Save(selection);
  v1::Event event;
  event.mutable_selection_changed()->set_selection_id(selection.id());
  event.mutable_selection_changed()->set_winner_id(selection.winner_id());
  event.mutable_selection_changed()->set_state(state);
  dossier_.Emit(event);
}

void Selections::Save(const v1::Selection& selection) {
  dossier_.journal().PutSelection(dossier_.id(), selection);
  if (IsOpen(selection)) {
    open_[selection.id()] = selection;
  } else {
    open_.erase(selection.id());
  }
  dossier_.progress.clear_open_selection_ids();
  for (const auto& [id, each] : open_) dossier_.progress.add_open_selection_ids(id);
  dossier_.dirty = true;
}

}  // namespace coppice

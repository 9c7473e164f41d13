#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/problem/approach.h"
#include "base/problem/cascade.h"
#include "base/text.h"
#include "base/times.h"
#include "server/search/scoreboard.h"
#include "server/search/search.h"
#include "server/search/warnings.h"

namespace coppice {

absl::StatusOr<v1::Decision> Search::Decide(v1::Decision decision, Entry entry) {
  decision = Numbered(std::move(decision));
  RETURN_IF_ERROR(CarryOut(decision, std::move(entry)));
  history_.CatchUp();
  decision.clear_content();
  Minute(decision);
  if (decision.kind() == v1::DECISION_KIND_APPROVE ||
      decision.candidate_id() == dossier_.progress.leaps().candidate_id())
    Withdraw(dossier_, v1::WARNING_KIND_LEAP);
  selections_.Reconsider();
  selections_.Advance();
  Reopen();
  Review();
  return decision;
}

absl::Status Search::CarryOut(v1::Decision& decision, Entry entry) {
  switch (decision.kind()) {
    case v1::DECISION_KIND_VETO:
      decision.set_affected(
          amender_.Veto(decision.id(), decision.candidate_id(), decision.descendants()));
      return absl::OkStatus();
    case v1::DECISION_KIND_PIN: {
      RETURN_IF_ERROR(amender_.Pin(decision.candidate_id(), true));
      const auto last =
          dossier_.journal().FindSelection(dossier_.id(), dossier_.progress.final_selection_id());
      if (last && std::ranges::count(last->finalists(), decision.candidate_id(),
                                     &v1::Finalist::candidate_id) == 0)
        scoreboard::Unseat(dossier_);
      return absl::OkStatus();
    }
    case v1::DECISION_KIND_UNPIN:
      return amender_.Pin(decision.candidate_id(), false);
    case v1::DECISION_KIND_ADD: {
      ASSIGN_OR_RETURN(const v1::Candidate added, Submit(std::move(entry)));
      decision.set_candidate_id(added.id());
      return absl::OkStatus();
    }
    case v1::DECISION_KIND_NOTE:
      memory().Add(v1::LESSON_KIND_NOTE, decision.note(), true);
      return absl::OkStatus();
    case v1::DECISION_KIND_BAN:
      return Ban(decision);
    case v1::DECISION_KIND_UNBAN:
      return Unban(decision);
    case v1::DECISION_KIND_OVERRULE: {
      RETURN_IF_ERROR(RefuseIfCancelled());
      if (Correct(decision)) return absl::OkStatus();
      ASSIGN_OR_RETURN(const int64_t affected, amender_.Overrule(decision));
      decision.set_affected(affected);
      return absl::OkStatus();
    }
    case v1::DECISION_KIND_CHOOSE:
      return Choose(decision);
    case v1::DECISION_KIND_APPROVE:
    case v1::DECISION_KIND_REJECT:
      return SignOff(decision);
    default:
      return absl::OkStatus();
  }
}

// It is stored as a later verdict, which a rescoring then takes for the person's answer.
bool Search::Correct(const v1::Decision& decision) {
  const v1::Problem& problem = dossier_.problem;
  const v1::Candidate before = dossier_.candidate(decision.candidate_id());
  const bool measured = before.has_measurement();
  const int index = measured ? RoundStage(problem) : ScoringStage(problem);
  if (!decision.has_score() || !before.has_score() || index < 0 ||
      !problem.stages(index).has_manual())
    return false;
  const v1::Stage& stage = problem.stages(index);
  const std::string& metric = measured ? stage.round().by().metric() : problem.objective().metric();
  Finding finding;
  for (const v1::Verdict& verdict : dossier_.journal().GetVerdicts(dossier_.id(), before.id())) {
    if (verdict.stage() == stage.name()) finding.verdict = verdict;
  }
  (*finding.verdict.mutable_metrics())[metric] = decision.score();
  finding.verdict.set_worker(decision.who());
  if (measured) finding.verdict.clear_failure();
  *finding.verdict.mutable_create_time() = decision.create_time();
  const stored::Task task =
      StageTask(problem, measured ? v1::TASK_KIND_ROUND : v1::TASK_KIND_VERIFY, index, before.id());
  if (measured) {
    rounds_.Judge(task, std::move(finding));
    return true;
  }
  finding.Store(dossier_, task);
  v1::Candidate after = before;
  after.set_score((*after.mutable_metrics())[metric] = decision.score());
  memory().NoteRuledOut(finding.verdict, before.id());
  history_.Change(after, CandidateHistory::Cause::kAmendment);
  return true;
}

absl::Status Search::Ban(v1::Decision& decision) {
  v1::Problem problem = dossier_.problem;
  if (IsBanned(problem.approaches(), decision.approach()))
    return Error(v1::ERROR_REASON_WRONG_STATE, "the approach `", decision.approach(),
                 "` is banned already");
  if (problem.approaches().banned_size() >= kMaxForbiddenApproaches)
    return Error(v1::ERROR_REASON_WRONG_STATE, kMaxForbiddenApproaches,
                 " approaches are banned already");
  stored::Ban& ban = *dossier_.progress.add_bans();
  ban.set_approach(decision.approach());
  ban.set_decision_id(decision.id());
  problem.mutable_approaches()->add_banned(decision.approach());
  Install(std::move(problem),
          {absl::StrCat("approaches.banned: `", decision.approach(), "` was added")}, false);
  decision.set_affected(amender_.VetoApproach(decision.id(), decision.approach()));
  return absl::OkStatus();
}

absl::Status Search::Unban(v1::Decision& decision) {
  const std::string key = ApproachKey(decision.approach());
  auto& bans = *dossier_.progress.mutable_bans();
  const auto ban = std::ranges::find(
      bans, key, [](const stored::Ban& each) { return ApproachKey(each.approach()); });
  if (ban == bans.end())
    return Error(v1::ERROR_REASON_WRONG_STATE, "no owner has banned the approach `",
                 decision.approach(), "`");
  const int64_t banned_by = ban->decision_id();
  bans.erase(ban);
  v1::Problem problem = dossier_.problem;
  auto& labels = *problem.mutable_approaches()->mutable_banned();
  labels.erase(std::ranges::find(labels, key, ApproachKey));
  Install(std::move(problem),
          {absl::StrCat("approaches.banned: `", decision.approach(), "` was removed")}, false);
  decision.set_affected(amender_.Lift(banned_by));
  return absl::OkStatus();
}

absl::Status Search::Choose(v1::Decision& decision) {
  const stored::Task* open =
      tasks_.FindUrgent([](const stored::Task& task) { return IsHumanChoice(task.trial()); });
  if (open == nullptr)
    return Error(v1::ERROR_REASON_WRONG_STATE, "no selection waits for a person's choice");
  const stored::Task task = *open;
  if (std::ranges::count(task.trial().candidate_ids(), decision.candidate_id()) == 0)
    return Error(v1::ERROR_REASON_WRONG_STATE, "#", decision.candidate_id(),
                 " is not among the finalists, #",
                 OneLine(absl::StrJoin(task.trial().candidate_ids(), ", #"), 500),
                 "; pin it to make it one");
  decision.set_selection_id(task.selection_id());
  Judgement choice;
  choice.trial.set_chosen_id(decision.candidate_id());
  choice.trial.set_reason(decision.why());
  choice.Sign(task, decision.who(), dossier_.world.now);
  selections_.Record(task, choice);
  return absl::OkStatus();
}

absl::Status Search::SignOff(v1::Decision& decision) {
  const stored::Progress& progress = dossier_.progress;
  if (decision.selection_id() == 0)
    decision.set_selection_id(progress.final_selection_id() != 0 ? progress.final_selection_id()
                                                                 : progress.last_selection_id());
  ASSIGN_OR_RETURN(const v1::Selection selection, selections_.SignOff(decision));
  decision.set_candidate_id(selection.winner_id());
  if (decision.kind() == v1::DECISION_KIND_REJECT)
    decision.set_affected(amender_.Veto(decision.id(), selection.winner_id(), false));
  return absl::OkStatus();
}

v1::Decision Search::Numbered(v1::Decision decision) const {
  decision.set_id(dossier_.progress.last_decision_id() + 1);
  *decision.mutable_create_time() = ToProto(dossier_.world.now);
  decision.clear_affected();
  return decision;
}

void Search::Minute(const v1::Decision& decision) {
  dossier_.progress.set_last_decision_id(decision.id());
  dossier_.journal().AddDecision(dossier_.id(), decision);
  v1::Event event;
  *event.mutable_decided() = decision;
  dossier_.Emit(event);
}

}  // namespace coppice

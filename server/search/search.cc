#include "server/search/search.h"

#include <algorithm>

#include "base/failure.h"
#include "base/hash.h"
#include "base/problem/cascade.h"
#include "base/problem/models.h"
#include "base/problem/rubric.h"
#include "base/signals/signal.h"
#include "base/times.h"
#include "base/usage.h"
#include "server/search/warnings.h"

namespace coppice {
namespace {

// A crash forgets at most this much of the time spent.
constexpr absl::Duration kClockFlushInterval = absl::Seconds(5);

// What is wrong with the problem, if this is a seed's verdict.
std::optional<std::string> FlawShownBy(const v1::Problem& problem, int stage,
                                       const v1::Verdict& verdict) {
  const auto score = verdict.metrics().find(problem.objective().metric());
  if (problem.stop().blocked() && !verdict.blocked().empty() &&
      (verdict.has_failure() || score == verdict.metrics().end() || score->second == 0))
    return absl::StrCat("stages[", stage, "]: for a seed, ", verdict.blocked());
  const auto missing = MissingMetric(problem, stage, verdict);
  return missing ? std::optional("objective.metric: for a seed, " + *missing) : std::nullopt;
}

}  // namespace

Search::Search(World& world, const stored::Progress& progress)
    : dossier_{world, progress,
               world.journal.GetProblem(progress.problem_id(), progress.revision())},
      tasks_(dossier_),
      history_(dossier_, tasks_),
      tree_(dossier_, tasks_, history_),
      amender_(dossier_, history_, tree_),
      baselines_(dossier_, tasks_),
      rounds_(dossier_, tasks_, history_),
      auditor_(dossier_, tasks_, history_),
      ledger_(dossier_),
      selections_(dossier_, tasks_, auditor_, ledger_, tree_.neighbours()),
      stop_rules_(dossier_, tasks_, tree_, ledger_),
      dispatcher_(dossier_, tasks_, tree_, ledger_, stop_rules_, rounds_),
      retries_(dossier_, tasks_, tree_, std::bind_front(&Search::SetAside, this)),
      counted_until_(world.now),
      flushed_at_(world.now) {}

// The loop: the dispatcher hands out a task, a worker answers, the tree takes the answer in, and
// the stop rules are asked whether to go on.

bool Search::Grant(const Worker& worker, stored::Lease& lease) {
  const stored::Task* task = IsRunning() ? dispatcher_.Next(worker.offer) : nullptr;
  if (task == nullptr) return false;
  if (const auto time = TimeAllowed(*task, worker))
    *lease.mutable_deadline() = ToProto(dossier_.world.now + *time);
  Lend(*task, lease);
  return true;
}

void Search::Record(stored::Lease& lease, Report report) {
  if (lease.state() == stored::LEASE_STATE_LIVE) Disown(lease);
  if (report.maybe_billed && lease.has_reserved()) {
    RaiseTo(report.usage, lease.reserved());
    report.usage.set_estimated(true);
  }
  const Entry* proposed = std::get_if<Entry>(&report.result);
  const bool broke = std::holds_alternative<v1::Fault>(report.result) ||
                     (proposed != nullptr && report.usage.ByteSizeLong() == 0 &&
                      proposed->candidate.failure().kind() == v1::FAILURE_KIND_AGENT_FAILED);
  ledger_.Charge(lease, report.usage, !broke && !report.maybe_billed);
  selections_.Charge(lease.task().selection_id(), report.usage);
  lease.set_candidate_id(lease.task().candidate_id());
  if (auto* entry = std::get_if<Entry>(&report.result)) {
    RecordProposal(lease, std::move(*entry), report.usage);
  } else if (auto* finding = std::get_if<Finding>(&report.result)) {
    RecordVerdict(lease, std::move(*finding));
  } else if (auto* judgement = std::get_if<Judgement>(&report.result)) {
    *judgement->trial.mutable_usage() = report.usage;
    RecordJudgement(lease, std::move(*judgement));
  } else if (const auto* excused = std::get_if<v1::TestNames>(&report.result)) {
    if (tasks_.IsOpen(lease.task().id())) baselines_.Excuse(lease.task(), *excused);
  } else {
    RecordFault(lease, std::get<v1::Fault>(report.result));
  }
  Review();
}

// It was paid for, so it is kept even if another attempt has answered its task.
void Search::RecordProposal(stored::Lease& lease, Entry entry, const v1::Usage& usage) {
  tree_.EndExpansion(lease.task());
  retries_.AfterResult(lease);
  entry.candidate.set_origin(v1::ORIGIN_GENERATED);
  *entry.candidate.mutable_expansion() = lease.task().expansion();
  *entry.candidate.mutable_usage() = usage;
  // An answer that its reserve cut off says nothing of the next, which gets more room.
  const bool cramped = entry.candidate.failure().kind() == v1::FAILURE_KIND_TRUNCATED &&
                       ledger_.WouldAllowMore(lease);
  const auto trouble = cramped ? std::nullopt : retries_.AfterAnswer(lease, entry.candidate);
  const bool outdated = lease.revision() != dossier_.progress.revision();
  lease.set_candidate_id(tree_.Admit(std::move(entry), outdated).id());
  if (trouble && !stop_rules_.ForGeneration()) PauseFor(v1::PAUSE_REASON_FAULT, *trouble);
  if (dossier_.summary().stop_reason() == v1::STOP_REASON_BUDGET) Reopen();
}

void Search::RecordVerdict(const stored::Lease& lease, Finding finding) {
  const stored::Task& task = lease.task();
  if (!tasks_.IsOpen(task.id())) return;
  retries_.AfterResult(lease);
  const auto flaw = FlawShownBy(dossier_.problem, task.stage(), finding.verdict);
  if (flaw && task.kind() == v1::TASK_KIND_VERIFY &&
      dossier_.candidate(task.candidate_id()).origin() == v1::ORIGIN_SEED) {
    // Every candidate would fail in the same way, each at the price of a call.
    tasks_.Requeue(task);
    PauseFor(v1::PAUSE_REASON_INVALID_PROBLEM, *flaw);
    return;
  }
  if (!finding.verdict.blocked().empty())
    Warn(dossier_, v1::WARNING_KIND_BLOCKED,
         absl::StrCat("for #", task.candidate_id(), ", ", finding.verdict.blocked()));
  if (!GatherReviews(task, finding.verdict)) return;
  finding.Sign(lease, dossier_.world.now);
  switch (task.kind()) {
    case v1::TASK_KIND_AUDIT:
      return auditor_.Judge(task, std::move(finding));
    case v1::TASK_KIND_ROUND:
      return rounds_.Judge(task, std::move(finding));
    case v1::TASK_KIND_RERUN:
      return selections_.Record(task, std::move(finding));
    case v1::TASK_KIND_BASELINE:
      return baselines_.Judge(task, std::move(finding));
    default:
      tree_.Judge(task, std::move(finding));
      // A late verdict may have made a best that no audit has seen.
      if (dossier_.progress.leader().unaudited()) Reopen();
  }
}

void Search::RecordJudgement(const stored::Lease& lease, Judgement judgement) {
  const stored::Task& task = lease.task();
  if (task.kind() == v1::TASK_KIND_ADVICE)
    return memory().Advise(v1::LESSON_KIND_ADVICE, judgement.trial.advice());
  const bool open = tasks_.IsOpen(task.id());
  judgement.Sign(task, lease.worker_name(), dossier_.world.now);
  const v1::Trial& trial = judgement.trial;
  if (!trial.advice().empty()) memory().Advise(v1::LESSON_KIND_CRITICISM, trial.advice());
  if (open && IsHumanChoice(trial)) {
    v1::Decision choice;
    choice.set_kind(v1::DECISION_KIND_CHOOSE);
    choice.set_who(trial.worker());
    choice.set_why(trial.reason());
    choice.set_candidate_id(trial.chosen_id());
    choice.set_selection_id(task.selection_id());
    Minute(Numbered(choice));
  }
  if (task.selection_id() != 0) return selections_.Record(task, judgement);
  if (open && IsForStage(task)) {
    retries_.AfterResult(lease);
    return tree_.Judge(task, judgement);
  }
  tasks_.Close(task.id());
  dossier_.journal().AddTrial(dossier_.id(), 0, trial, judgement.transcript);
}

// A question that gets no answer counts for neither side.
void Search::SetAside(const stored::Task& task, const std::string& why) {
  Judgement none;
  none.trial.set_reason(why);
  none.Sign(task, "", dossier_.world.now);
  Finding failed;
  *failed.verdict.mutable_failure() = MakeFailure(v1::FAILURE_KIND_SET_ASIDE, why);
  Distil(failed.verdict);
  if (task.selection_id() != 0) return selections_.Record(task, none);
  switch (task.kind()) {
    case v1::TASK_KIND_VERIFY:
      return task.has_placement() ? tree_.Judge(task, none) : tree_.SetAside(task, why);
    case v1::TASK_KIND_AUDIT:
      return auditor_.SetAside(task, why);
    case v1::TASK_KIND_ROUND:
      return rounds_.Judge(task, failed);
    case v1::TASK_KIND_BASELINE:
      return baselines_.Judge(task, failed);
    case v1::TASK_KIND_NARROW:
      return baselines_.Excuse(task, {});
    default:
      tasks_.Close(task.id());
  }
}

// Each review is a task of its own, so that one which is lost or unreadable costs no other.
bool Search::GatherReviews(const stored::Task& task, v1::Verdict& verdict) {
  const v1::Stage& stage = dossier_.problem.stages(task.stage());
  if (!stage.has_rubric()) return true;
  if (const auto missing = MissingArtifacts(
          stage.rubric(),
          dossier_.journal().GetArtifacts(dossier_.id(), task.candidate_id(), false));
      !missing.empty()) {
    Warn(dossier_, v1::WARNING_KIND_ARTIFACT_MISSING,
         absl::StrCat("stage `", stage.name(), "` is to show its judge `", missing[0],
                      "`, but no stage made that artifact for #", task.candidate_id()));
  } else if (!stage.rubric().artifacts().empty()) {
    Withdraw(dossier_, v1::WARNING_KIND_ARTIFACT_MISSING);
  }
  stored::Task next = task;
  v1::Verdict& so_far = *next.mutable_so_far();
  so_far.mutable_reviews()->MergeFrom(verdict.reviews());
  *so_far.mutable_duration() =
      ToProto(FromProto(so_far.duration()) + FromProto(verdict.duration()));
  verdict = so_far;
  if (verdict.reviews_size() >= stage.rubric().reviews()) return true;
  tasks_.Replace(next);
  return false;
}

void Search::RecordFault(const stored::Lease& lease, const v1::Fault& fault) {
  if (lease.task().kind() == v1::TASK_KIND_ADVICE) retries_.Announce(lease, fault);
  if (!tasks_.IsHeldBy(lease)) return;
  if (const auto why = retries_.AfterFault(lease, fault)) PauseFor(v1::PAUSE_REASON_FAULT, *why);
}

void Search::Review() {
  const absl::Time now = dossier_.world.now;
  amender_.RevokeWaivers();
  history_.CatchUp();
  selections_.Advance();
  if (!IsRunning()) return;
  v1::Summary& summary = *dossier_.progress.mutable_summary();
  const absl::Duration passed = absl::Trunc(now - counted_until_, absl::Microseconds(1));
  *summary.mutable_elapsed() = ToProto(FromProto(summary.elapsed()) + passed);
  counted_until_ += passed;
  // The search can do without a narrowing or a meta-review.
  while (const stored::Task* unpaid = tasks_.NextJudgement([&](const stored::Task& task) {
    return task.selection_id() == 0 && ledger_.Shortfall(task);
  }))
    SetAside(stored::Task(*unpaid), "the budget cannot pay for it");
  rounds_.Advance();
  dispatcher_.OfferManualWork();
  if (const auto ending = Over()) Finish(*ending);
}

std::optional<Ending> Search::Over() {
  history_.CatchUp();
  std::optional<Ending> ending = stop_rules_.Check();
  // A verification in flight may yet change who is to be audited.
  if (!ending || (auditor_.HasStages() && tasks_.verifications().held > 0)) return std::nullopt;
  if (Conclude()) return ending;
  const stored::Task* unpaid = tasks_.FindUrgent([&](const stored::Task& task) {
    return IsForStage(task) && task.selection_id() == 0 && !tasks_.IsHeld(task.id()) &&
           ledger_.Shortfall(task);
  });
  if (unpaid == nullptr) return std::nullopt;
  return Ending{v1::STOP_REASON_BUDGET, "budget",
                absl::StrCat("#", unpaid->candidate_id(), " has not been ",
                             unpaid->kind() == v1::TASK_KIND_AUDIT
                                 ? "audited"
                                 : "through " + DoerOf(dossier_.problem, *unpaid),
                             ", since ", *ledger_.Shortfall(*unpaid))};
}

bool Search::Conclude() {
  do {
    history_.CatchUp();
    if (tasks_.FindUrgent([](const stored::Task& task) { return task.selection_id() == 0; }) !=
        nullptr)
      return false;
  } while (amender_.WaiveDoubts());
  return !rounds_.Close() && !auditor_.AuditLeaders() && selections_.Conclude();
}

// State.

void Search::Run() {
  retries_.Forgive();
  v1::StateChanged change;
  change.set_state(v1::PROBLEM_STATE_RUNNING);
  SetState(change);
}

void Search::PauseFor(v1::PauseReason reason, const std::string& message) {
  if (!IsRunning()) return;
  v1::StateChanged change;
  change.set_state(v1::PROBLEM_STATE_PAUSED);
  change.set_pause_reason(reason);
  change.set_message(message);
  SetState(change);
}

void Search::Finish(const Ending& ending) {
  selections_.AbandonAll();
  if (dossier_.progress.has_leader() && !dossier_.progress.has_winner()) {
    v1::SelectionSettings by_score = dossier_.problem.selection();
    by_score.clear_by();
    by_score.add_by()->mutable_score();
    selections_.Start(by_score, false);
  }
  for (const stored::Task& task : tasks_.All()) {
    if (IsGeneration(task) && task.has_manual() && !tasks_.IsHeld(task.id()))
      tree_.EndExpansion(task);
  }
  v1::StateChanged change;
  change.set_state(v1::PROBLEM_STATE_FINISHED);
  change.set_stop_reason(ending.reason);
  change.set_stop_rule(ending.rule);
  change.set_message(ending.message);
  SetState(change);
}

void Search::Reopen() {
  if (!IsFinished() || !RefuseIfCancelled().ok() || Over()) return;
  Run();
}

void Search::SetState(const v1::StateChanged& change) {
  v1::Summary& summary = dossier_.mutable_summary();
  summary.set_state(change.state());
  summary.set_stop_reason(change.stop_reason());
  summary.set_stop_rule(change.stop_rule());
  summary.set_pause_reason(change.pause_reason());
  summary.set_state_message(change.message());
  counted_until_ = dossier_.world.now;
  v1::Event event;
  *event.mutable_state_changed() = change;
  dossier_.Emit(event);
}

v1::Summary Search::Summarize() {
  RefreshSummary();
  return Published(dossier_.summary());
}

void Search::RefreshSummary() {
  v1::Summary& summary = *dossier_.progress.mutable_summary();
  if (const absl::Time now = dossier_.world.now; now >= prices_hold_until_) {
    const std::vector<v1::Price> prices = PricesOf(dossier_.problem, now);
    summary.mutable_prices()->Assign(prices.begin(), prices.end());
    prices_hold_until_ =
        absl::FromCivil(absl::ToCivilDay(now, absl::UTCTimeZone()) + 1, absl::UTCTimeZone());
  }
  *summary.mutable_update_time() = ToProto(dossier_.world.now);
  summary.clear_waiting_for_workers();
  summary.clear_waiting_for_people();
  summary.clear_awaits_person();
  if (IsRunning()) {
    const int64_t manual = tasks_.manual();
    const int64_t selection = selections_.AwaitingSignOff();
    summary.set_awaits_person(manual + selection > 0 && !dispatcher_.HasAutomaticWork());
    for (const std::string& line : dispatcher_.Unattended()) {
      if (!summary.awaits_person()) summary.add_waiting_for_workers(line);
    }
    if (manual > 0)
      summary.add_waiting_for_people(
          absl::StrCat(manual, manual == 1 ? " task needs" : " tasks need", " a person"));
    if (selection != 0)
      summary.add_waiting_for_people(
          absl::StrCat("selection ", selection, " needs a person's sign-off"));
  }
}

void Search::Flush(bool closing) {
  history_.CatchUp();
  const World& world = dossier_.world;
  const bool clock_due = closing || (dossier_.problem.budget().has_time() &&
                                     world.now >= flushed_at_ + kClockFlushInterval);
  if (!dossier_.dirty && !(IsRunning() && (clock_due || roster_version_ != world.roster.version())))
    return;
  RefreshSummary();
  dossier_.journal().PutProgress(dossier_.progress);
  dossier_.dirty = false;
  flushed_at_ = world.now;
  roster_version_ = world.roster.version();
}

absl::Time Search::NextWake() {
  if (!IsRunning()) return absl::InfiniteFuture();
  const absl::Time now = dossier_.world.now;
  absl::Time wake = tasks_.NextRetry();
  const auto consider = [&](absl::Time time) { wake = time > now ? std::min(wake, time) : wake; };
  for (const auto& [name, generator] : dossier_.progress.generators())
    consider(FromProto(generator.retry_time()));
  if (dossier_.problem.budget().has_time()) {
    consider(now + FromProto(dossier_.problem.budget().time()) -
             FromProto(dossier_.summary().elapsed()));
    consider(flushed_at_ + kClockFlushInterval);
  }
  return wake;
}

}  // namespace coppice

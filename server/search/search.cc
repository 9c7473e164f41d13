#include "server/search/search.h"

#include <algorithm>

#include "base/failure.h"
#include "base/hash.h"
#include "base/problem/cascade.h"
#include "base/problem/rubric.h"
#include "base/times.h"
#include "server/search/warnings.h"
#include "server/selection/by_score.h"

namespace coppice {
namespace {

// A crash forgets at most this much of the time spent.
constexpr absl::Duration kClockFlushInterval = absl::Seconds(5);
// For a worker that keeps the time limit itself: room to fetch files and to report.
constexpr absl::Duration kDeadlineSlack = absl::Minutes(30);

}  // namespace

Search::Search(World& world, const stored::Progress& progress)
    : dossier_{world, progress,
               world.journal.GetProblem(progress.problem_id(), progress.revision())},
      tasks_(dossier_),
      tree_(dossier_, tasks_),
      auditor_(dossier_, tasks_),
      ledger_(dossier_),
      stop_rules_(dossier_, tasks_, tree_, ledger_),
      dispatcher_(dossier_, tasks_, tree_, ledger_, stop_rules_),
      retries_(dossier_, tasks_, tree_, auditor_),
      counted_until_(world.now),
      flushed_at_(world.now) {}

// The loop: the dispatcher hands out a task, a worker answers, the tree takes the answer in, and
// the stop rules are asked whether to go on.

bool Search::Grant(const Worker& worker, stored::Lease& lease) {
  const stored::Task* task = IsRunning() ? dispatcher_.Next(worker.offer) : nullptr;
  if (task == nullptr) return false;
  lease.set_problem_id(dossier_.id());
  lease.set_revision(dossier_.progress.revision());
  lease.set_seed(DeriveSeed(dossier_.problem.search().seed(), task->id()));
  *lease.mutable_task() = *task;
  if (const auto time = TimeAllowed(*task, worker))
    *lease.mutable_deadline() = ToProto(dossier_.world.now + *time);
  const auto quote = ledger_.Quote(*task);
  lease.set_unpriced(!quote);
  if (quote && quote->ByteSizeLong() > 0) *lease.mutable_reserved() = *quote;
  if (task->role() == v1::ROLE_GENERATE)
    lease.set_fault_round(
        (*dossier_.progress.mutable_generators())[task->expansion().generator()].faults_in_a_row());
  Adopt(lease);
  return true;
}

void Search::Record(stored::Lease& lease, Report report) {
  if (lease.state() == stored::LEASE_STATE_LIVE) Disown(lease);
  ledger_.Charge(lease, report.usage, !std::holds_alternative<v1::Fault>(report.result));
  lease.set_candidate_id(lease.task().candidate_id());
  if (auto* entry = std::get_if<Entry>(&report.result)) {
    RecordProposal(lease, std::move(*entry), report.usage);
  } else if (auto* finding = std::get_if<Finding>(&report.result)) {
    RecordVerdict(lease, std::move(*finding));
  } else if (const auto* advice = std::get_if<Advice>(&report.result)) {
    memory().Advise(advice->text);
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
  lease.set_candidate_id(tree_.Admit(std::move(entry)).id());
  if (dossier_.summary().stop_reason() == v1::STOP_REASON_BUDGET) Reopen();
}

void Search::RecordVerdict(const stored::Lease& lease, Finding finding) {
  const stored::Task& task = lease.task();
  if (!tasks_.IsOpen(task.id())) return;
  retries_.AfterResult(lease);
  const auto missing = MissingMetric(dossier_.problem, task.stage(), finding.verdict);
  if (missing && dossier_.journal().GetCandidate(dossier_.id(), task.candidate_id()).origin() ==
                     v1::ORIGIN_SEED) {
    // Every candidate would fail in the same way, each at the price of a call.
    tasks_.Requeue(task);
    PauseFor(v1::PAUSE_REASON_INVALID_PROBLEM,
             absl::StrCat("objective.metric: for a seed, ", *missing));
    return;
  }
  if (!GatherReviews(task, finding.verdict)) return;
  task.audit() ? auditor_.Judge(lease, std::move(finding)) : tree_.Judge(lease, std::move(finding));
  // A late verdict may have made a best that no audit has seen.
  if (auditor_.HasStages()) Reopen();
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
  tasks_.Close(task.id());
  next.clear_faults();
  next.clear_losses();
  auditor_.Follow(tasks_.Post(next));
  return false;
}

void Search::RecordFault(const stored::Lease& lease, const v1::Fault& fault) {
  if (lease.task().role() == v1::ROLE_JUDGE) retries_.Announce(lease, fault);
  if (!tasks_.IsHeldBy(lease)) return;
  if (const auto why = retries_.AfterFault(lease, fault)) PauseFor(v1::PAUSE_REASON_FAULT, *why);
}

void Search::Review() {
  const absl::Time now = dossier_.world.now;
  if (!IsRunning()) return;
  v1::Summary& summary = *dossier_.progress.mutable_summary();
  const absl::Duration passed = absl::Trunc(now - counted_until_, absl::Microseconds(1));
  *summary.mutable_elapsed() = ToProto(FromProto(summary.elapsed()) + passed);
  counted_until_ += passed;
  if (const auto ending = Over()) Finish(*ending);
}

std::optional<Ending> Search::Over() {
  std::optional<Ending> ending = stop_rules_.Check();
  if (!ending || !auditor_.HasStages()) return ending;
  // A verification in flight may yet change who is best.
  if (verifying_ > 0) return std::nullopt;
  const stored::Task* audit = auditor_.Next();
  if (audit == nullptr) return ending;
  const auto shortfall = ledger_.Shortfall(dossier_.problem.stages(audit->stage()));
  if (!shortfall) return std::nullopt;
  return Ending{
      v1::STOP_REASON_BUDGET, "budget",
      absl::StrCat("#", audit->candidate_id(), " has not been audited, since ", *shortfall)};
}

// Leases.

void Search::Adopt(const stored::Lease& lease) {
  tasks_.Hold(lease);
  ++(lease.task().role() == v1::ROLE_GENERATE ? generating_ : verifying_);
  ledger_.Reserve(lease);
}

void Search::Disown(const stored::Lease& lease) {
  --(lease.task().role() == v1::ROLE_GENERATE ? generating_ : verifying_);
  ledger_.Unreserve(lease);
}

void Search::End(stored::Lease& lease, const Lapse& lapse) {
  Disown(lease);
  if (lapse.maybe_billed) ledger_.WriteOff(lease);
  if (tasks_.IsHeldBy(lease)) {
    if (lapse.kind == Lapse::Kind::kReleased || IsFinished()) {
      retries_.AfterRelease(lease);
    } else if (lapse.kind == Lapse::Kind::kPastDeadline &&
               lease.task().role() == v1::ROLE_GENERATE) {
      RecordFault(lease, MakeFault(v1::FAULT_KIND_TRANSIENT, lapse.how));
    } else {
      retries_.AfterLoss(lease, lapse.how);
    }
  }
  Review();
}

bool Search::Wants(const stored::Lease& lease) const {
  return !IsFinished() && (lease.task().role() == v1::ROLE_JUDGE || tasks_.IsHeldBy(lease));
}

std::optional<absl::Duration> Search::TimeAllowed(const stored::Task& task,
                                                  const Worker& worker) const {
  if (task.role() == v1::ROLE_GENERATE) {
    const v1::Generator& generator = *dossier_.FindGenerator(task.expansion().generator());
    if (!generator.has_timeout()) return std::nullopt;
    return FromProto(generator.timeout()) +
           (generator.has_worker() ? absl::ZeroDuration() : kDeadlineSlack);
  }
  if (task.role() == v1::ROLE_JUDGE) return kDeadlineSlack;
  const v1::Stage& stage = dossier_.problem.stages(task.stage());
  if (!stage.has_timeout()) return std::nullopt;
  if (stage.has_rubric()) return FromProto(stage.timeout()) + kDeadlineSlack;
  if (!stage.has_command()) return FromProto(stage.timeout());
  // It has up to two steps, and may wait for the cores or GPUs of each other slot.
  return std::min(FromProto(stage.timeout()) * 2 * worker.slots, kLongestSpan) + kDeadlineSlack;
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
  const int distinct = dossier_.problem.approaches().distinct();
  Select(distinct > 0 ? kByApproach : kByScore, std::max(kDefaultFinalists, distinct))
      .IgnoreError();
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

const v1::Summary& Search::Summarize() {
  v1::Summary& summary = *dossier_.progress.mutable_summary();
  *summary.mutable_update_time() = ToProto(dossier_.world.now);
  summary.clear_waiting_for();
  if (IsRunning()) {
    for (const std::string& line : dispatcher_.Unattended()) summary.add_waiting_for(line);
  }
  return summary;
}

void Search::Flush(bool closing) {
  const World& world = dossier_.world;
  const bool clock_due = closing || (dossier_.problem.budget().has_time() &&
                                     world.now >= flushed_at_ + kClockFlushInterval);
  if (!dossier_.dirty && !(IsRunning() && (clock_due || roster_version_ != world.roster.version())))
    return;
  Summarize();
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

#include "base/enums.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/problem/command.h"
#include "base/times.h"
#include "server/search/search.h"
#include "server/search/warnings.h"

namespace coppice {
namespace {

// For a worker that keeps the time limit itself: room to fetch files and to report.
constexpr absl::Duration kDeadlineSlack = absl::Minutes(30);

// Each of its calls has the whole timeout.
std::optional<absl::Duration> TimeForJudge(const stored::Task& task) {
  const v1::Judge& judge = task.judge();
  if (!judge.has_timeout()) return std::nullopt;
  if (!judge.has_model()) return FromProto(judge.timeout());
  // Tools have limits of their own.
  if (judge.steps() > 0) return std::nullopt;
  return std::min(FromProto(judge.timeout()) * (1 + 2 * task.trial().turns()), kLongestSpan) +
         kDeadlineSlack;
}

}  // namespace

absl::StatusOr<int64_t> Search::Take(int64_t task_id, std::optional<absl::Duration> term,
                                     stored::Lease& lease) {
  if (!tasks_.IsOpen(task_id) || !tasks_.Get(task_id).has_manual())
    return Error(v1::ERROR_REASON_TASK_NOT_FOUND, "`", dossier_.problem.name(),
                 "` has no open manual task ", task_id);
  if (tasks_.IsHeld(task_id)) return tasks_.HolderOf(task_id);
  if (!IsRunning())
    return Error(v1::ERROR_REASON_WRONG_STATE, "`", dossier_.problem.name(), "` is ",
                 Word(dossier_.summary().state()), ", so it leases no task");
  const stored::Task& task = tasks_.Get(task_id);
  *lease.mutable_ttl() = ToProto(term.value_or(FromProto(task.manual().term())));
  *lease.mutable_deadline() = ToProto(dossier_.world.now + FromProto(lease.ttl()));
  Lend(task, lease);
  return 0;
}

void Search::Lend(const stored::Task& task, stored::Lease& lease) {
  lease.set_problem_id(dossier_.id());
  lease.set_revision(dossier_.progress.revision());
  lease.set_seed(DeriveSeed(dossier_.problem.search().seed(), task.number()));
  *lease.mutable_task() = task;
  ledger_.Provide(lease);
  if (IsGeneration(task) && lease.unpriced()) WarnOfUnboundedCalls(task);
  if (IsGeneration(task))
    lease.set_fault_round(
        (*dossier_.progress.mutable_generators())[task.expansion().generator()].faults_in_a_row());
  Adopt(lease);
}

void Search::WarnOfUnboundedCalls(const stored::Task& task) {
  // Until it has answered, it may turn out to be free.
  if (!(*dossier_.progress.mutable_generators())[task.expansion().generator()].has_dearest() ||
      dossier_.world.roster.SlotsFor(NeedsOf(dossier_.problem, task)) < 2)
    return;
  const bool model = FindGenerator(dossier_.problem, task.expansion().generator())->has_model();
  Warn(dossier_, v1::WARNING_KIND_UNBOUNDED_CALLS,
       absl::StrCat("to keep the budget, the calls of ", DoerOf(dossier_.problem, task),
                    " go one at a time, since nothing bounds what one costs. Give it ",
                    model ? "`max_tokens`" : "`per_call`", " to run them side by side"));
}

void Search::Adopt(const stored::Lease& lease) {
  tasks_.Hold(lease);
  ++(IsGeneration(lease.task()) ? generating_ : verifying_);
  ledger_.Reserve(lease);
}

void Search::Disown(const stored::Lease& lease) {
  --(IsGeneration(lease.task()) ? generating_ : verifying_);
  ledger_.Unreserve(lease);
}

void Search::End(stored::Lease& lease, const Lapse& lapse) {
  Disown(lease);
  if (lapse.maybe_billed) ledger_.WriteOff(lease);
  if (tasks_.IsHeldBy(lease)) {
    if (lapse.kind == Lapse::Kind::kReleased || IsFinished() || lease.task().has_manual()) {
      retries_.AfterRelease(lease);
      dossier_.dirty = true;
    } else if (lapse.kind == Lapse::Kind::kPastDeadline && IsGeneration(lease.task())) {
      RecordFault(lease, MakeFault(v1::FAULT_KIND_TRANSIENT, lapse.how));
    } else {
      retries_.AfterLoss(lease, lapse.how);
    }
  }
  Review();
}

bool Search::Wants(const stored::Lease& lease) const {
  const stored::Task& task = lease.task();
  // Once the target is met or the time is up, its worker is needed for the selection.
  const bool in_the_way = task.kind() == v1::TASK_KIND_VERIFY && !task.urgent() &&
                          !auditor_.HasStages() && stop_rules_.AtOnce();
  return !IsFinished() && !in_the_way &&
         (task.kind() == v1::TASK_KIND_ADVICE || tasks_.IsHeldBy(lease));
}

std::optional<absl::Duration> Search::TimeAllowed(const stored::Task& task,
                                                  const Worker& worker) const {
  if (IsGeneration(task)) {
    const v1::Generator& generator = *FindGenerator(dossier_.problem, task.expansion().generator());
    if (!generator.has_timeout() || generator.has_agent()) return std::nullopt;
    return FromProto(generator.timeout()) +
           (generator.has_worker() ? absl::ZeroDuration() : kDeadlineSlack);
  }
  if (task.kind() == v1::TASK_KIND_ADVICE) return std::nullopt;
  if (task.has_judge()) return TimeForJudge(task);
  const v1::Stage& stage = dossier_.problem.stages(task.stage());
  if (!stage.has_timeout()) return std::nullopt;
  if (stage.has_rubric()) return FromProto(stage.timeout()) + kDeadlineSlack;
  if (!IsSandboxed(stage)) return FromProto(stage.timeout());
  // It has two steps, or a baseline's runs, and may wait for the cores or GPUs of each other slot.
  return std::min(
             FromProto(stage.timeout()) * std::max(2, stage.regression().runs()) * worker.slots,
             kLongestSpan) +
         kDeadlineSlack;
}

}  // namespace coppice

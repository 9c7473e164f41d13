#include "server/search/retries.h"

#include <algorithm>

#include "base/failure.h"
#include "base/times.h"
#include "base/units.h"

namespace coppice {
namespace {

constexpr int kLossesToSetAside = 3;
constexpr int kVerificationFaults = 4;
// A generator that has never answered is more likely set up wrongly than briefly down.
constexpr int kFaultsBeforeFirstAnswer = 5;
constexpr int kGeneratorFaults = 7;
constexpr int kThrottledFaults = 12;
// These are paid for, so each counts, also where they came side by side.
constexpr int kUnusableAnswers = 5;

constexpr char kCureForCutOff[] =
    "Raise the model's `max_tokens`, lower its `reasoning_effort`, or ask for less";
constexpr char kCureForRefusal[] = "Reword or shorten the statement, or use another model";

constexpr absl::Duration kFirstPause = absl::Milliseconds(500);
constexpr absl::Duration kLongestPause = absl::Minutes(1);
// Beyond this, waiting in silence would look like a hang.
constexpr absl::Duration kLongestRetryAfter = absl::Minutes(10);

}  // namespace

std::optional<std::string> Retries::AfterFault(const stored::Lease& lease, const v1::Fault& fault) {
  Announce(lease, fault);
  const bool generating = IsGeneration(lease.task());
  const std::string who = DoerOf(dossier_.problem, lease.task());
  const absl::Duration retry_after = FromProto(fault.retry_after());
  if (fault.kind() == v1::FAULT_KIND_FATAL || retry_after > kLongestRetryAfter) {
    tasks_.Requeue(lease.task());
    return absl::StrCat(who, ": ", fault.message(),
                        retry_after > kLongestRetryAfter
                            ? "; it asks for a wait of " + FormatSpan(retry_after)
                            : "");
  }
  const auto verdict =
      generating ? AfterGenerationFault(lease, fault) : AfterVerificationFault(lease.task(), fault);
  if (!verdict) return std::nullopt;
  return absl::StrCat(
      who, " ", *verdict, ": ", fault.message(),
      fault.kind() == v1::FAULT_KIND_REJECTED ? absl::StrCat("\n", kCureForRefusal, ".") : "");
}

std::optional<std::string> Retries::AfterGenerationFault(const stored::Lease& lease,
                                                         const v1::Fault& fault) {
  stored::GeneratorProgress& generator =
      (*dossier_.progress.mutable_generators())[lease.task().expansion().generator()];
  if (lease.fault_round() == generator.faults_in_a_row())
    generator.set_faults_in_a_row(generator.faults_in_a_row() + 1);
  const int faults = generator.faults_in_a_row();
  *generator.mutable_retry_time() =
      ToProto(std::max(FromProto(generator.retry_time()), RetryTime(faults, fault)));

  // A task makes way for a new one if it keeps failing while others succeed, or if it would keep
  // other generators waiting.
  stored::Task task = lease.task();
  task.set_faults(task.faults() + 1);
  const int limit = Limit(fault.kind() == v1::FAULT_KIND_THROTTLED ? kThrottledFaults
                          : generator.has_dearest()                ? kGeneratorFaults
                                                                   : kFaultsBeforeFirstAnswer);
  if (fault.kind() == v1::FAULT_KIND_REJECTED || dossier_.problem.generators_size() > 1 ||
      (task.faults() >= limit && faults < limit)) {
    tree_.EndExpansion(task);
  } else {
    tasks_.Requeue(task);
  }
  if (fault.kind() == v1::FAULT_KIND_REJECTED) {
    generator.set_unusable_in_a_row(generator.unusable_in_a_row() + 1);
    if (generator.unusable_in_a_row() >= Limit(kUnusableAnswers))
      return absl::StrCat("gave no usable answer ", generator.unusable_in_a_row(),
                          " times in a row");
  }
  return faults >= limit ? std::optional(absl::StrCat("failed ", faults, " times in a row"))
                         : std::nullopt;
}

// The candidate is blamed only if the stage has been working. Otherwise a broken stage would set
// every candidate aside, one after the other.
std::optional<std::string> Retries::AfterVerificationFault(stored::Task task,
                                                           const v1::Fault& fault) {
  const std::string who = DoerOf(dossier_.problem, task);
  if (fault.kind() == v1::FAULT_KIND_REJECTED) {
    if (IsForStage(task) && JudgingModel(dossier_.problem, task) != nullptr) {
      stored::StageProgress& stage = dossier_.ProgressOf(dossier_.problem.stages(task.stage()));
      stage.set_refusals_in_a_row(stage.refusals_in_a_row() + 1);
      if (stage.refusals_in_a_row() >= Limit(kUnusableAnswers)) {
        tasks_.Requeue(task);
        return absl::StrCat("was refused ", stage.refusals_in_a_row(), " times in a row");
      }
    }
    set_aside_(task, absl::StrCat(who, " refused it: ", fault.message()));
    return std::nullopt;
  }
  task.set_faults(task.faults() + 1);
  const bool provider_is_down =
      JudgingModel(dossier_.problem, task) != nullptr && fault.kind() != v1::FAULT_KIND_UNREADABLE;
  const bool spent =
      task.faults() >= Limit(fault.kind() == v1::FAULT_KIND_THROTTLED ? kThrottledFaults
                             : provider_is_down                       ? kGeneratorFaults
                                                                      : kVerificationFaults);
  // A judge's answer can be done without.
  const bool working =
      !IsForStage(task) || dossier_.ProgressOf(dossier_.problem.stages(task.stage())).working();
  if (spent && working && !provider_is_down) {
    if (IsForStage(task))
      dossier_.ProgressOf(dossier_.problem.stages(task.stage())).set_working(false);
    set_aside_(task,
               absl::StrCat(who, " broke ", task.faults(), " times on it: ", fault.message()));
    return std::nullopt;
  }
  *task.mutable_retry_time() = ToProto(RetryTime(task.faults(), fault));
  tasks_.Requeue(task);
  return spent ? std::optional(absl::StrCat("failed ", task.faults(), " times in a row"))
               : std::nullopt;
}

void Retries::AfterLoss(const stored::Lease& lease, const std::string& how) {
  Announce(lease, MakeFault(v1::FAULT_KIND_TRANSIENT, how));
  stored::Task task = lease.task();
  task.set_losses(task.losses() + 1);
  if (!IsGeneration(task) && task.losses() >= kLossesToSetAside) {
    set_aside_(task, absl::StrCat(task.losses(), " workers were lost while verifying it in ",
                                  DoerOf(dossier_.problem, task), "; the last time, ", how));
  } else {
    tasks_.Requeue(task);
  }
}

void Retries::AfterRelease(const stored::Lease& lease) { tasks_.Requeue(lease.task()); }

void Retries::AfterResult(const stored::Lease& lease) {
  const stored::Task& task = lease.task();
  if (IsGeneration(task)) {
    (*dossier_.progress.mutable_generators())[task.expansion().generator()].clear_faults_in_a_row();
  } else if (IsForStage(task)) {
    stored::StageProgress& stage =
        (*dossier_.progress.mutable_stages())[dossier_.problem.stages(task.stage()).name()];
    stage.set_working(true);
    stage.clear_refusals_in_a_row();
  }
}

std::optional<std::string> Retries::AfterAnswer(const stored::Lease& lease,
                                                const v1::Candidate& answer) {
  stored::GeneratorProgress& generator =
      (*dossier_.progress.mutable_generators())[lease.task().expansion().generator()];
  const v1::FailureKind kind = answer.failure().kind();
  const bool unusable = kind == v1::FAILURE_KIND_TRUNCATED ||
                        kind == v1::FAILURE_KIND_AGENT_FAILED ||
                        (ComesFromAnswer(kind) && !answer.cut_off().empty());
  generator.set_unusable_in_a_row(unusable ? generator.unusable_in_a_row() + 1 : 0);
  if (generator.unusable_in_a_row() < Limit(kUnusableAnswers)) return std::nullopt;
  return absl::StrCat(DoerOf(dossier_.problem, lease.task()), " gave no usable answer ",
                      generator.unusable_in_a_row(),
                      " times in a row: ", answer.failure().message(), "\n",
                      kind == v1::FAILURE_KIND_TRUNCATED ? kCureForCutOff
                      : kind == v1::FAILURE_KIND_NO_EDIT ? kCureForRefusal
                                                         : "See that its agent works by itself",
                      ".");
}

void Retries::Forgive() {
  for (auto& [name, generator] : *dossier_.progress.mutable_generators()) {
    generator.clear_faults_in_a_row();
    generator.clear_unusable_in_a_row();
    generator.clear_retry_time();
  }
  for (auto& [name, stage] : *dossier_.progress.mutable_stages()) stage.clear_refusals_in_a_row();
  for (stored::Task& task : tasks_.All()) {
    if (task.faults() == 0 || tasks_.IsHeld(task.id())) continue;
    task.clear_faults();
    task.clear_retry_time();
    tasks_.Requeue(task);
  }
}

void Retries::Announce(const stored::Lease& lease, const v1::Fault& fault) {
  v1::Event event;
  v1::AttemptFailed& failed = *event.mutable_attempt_failed();
  failed.set_task_id(lease.task().id());
  failed.set_worker(lease.worker_name());
  *failed.mutable_fault() = fault;
  dossier_.Emit(event);
}

int Retries::Limit(int usual) const {
  const int chosen = dossier_.problem.stop().faults();
  return chosen > 0 ? chosen : usual;
}

absl::Time Retries::RetryTime(int faults, const v1::Fault& fault) const {
  const absl::Duration pause =
      std::min(kFirstPause * (1 << std::clamp(faults - 1, 0, 16)), kLongestPause);
  return dossier_.world.now + std::max(pause, FromProto(fault.retry_after()));
}

}  // namespace coppice

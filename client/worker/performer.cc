#include "client/worker/performer.h"

#include "base/errors.h"
#include "base/failure.h"
#include "base/text.h"
#include "base/times.h"
#include "client/worker/judges/judges.h"
#include "client/worker/outbox.h"

namespace coppice {
namespace {

absl::StatusOr<v1::ReportResultRequest> Attempt(Performer& performer, const v1::Lease& lease,
                                                const std::stop_token& stop) {
  const v1::Brief& brief = lease.brief();
  const bool patch = brief.kind() == v1::CANDIDATE_KIND_PATCH;
  const CallContext calls = {performer.endpoint, stop, lease.allowance()};
  const auto place = [&](const LocalBundle& bundle) {
    return Workplace{bundle,
                     performer.scratch,
                     performer.endpoint,
                     [&] { return performer.ToolSandbox(); },
                     lease.allowance(),
                     lease.seed(),
                     stop};
  };
  if (brief.generator().has_mutate() && !patch) return GenerateByMutation(brief, lease.seed());
  if (brief.generator().has_model() && !patch) return GenerateWithModel(brief, calls);
  if (lease.has_narrowing()) return NarrowWithModel(lease.narrowing(), calls);
  if (lease.has_comparison() && lease.comparison().judge().steps() == 0)
    return CompareWithModel(lease.comparison(), place({}));
  if (lease.has_condensation()) return AdviseWithModel(lease.condensation(), calls);
  if (lease.verification().stage().has_rubric())
    return ReviewWithModel(lease.verification(), calls);

  auto bundle = performer.bundles.Get(lease, stop);
  while (IsPassing(bundle.status()) && Sleep(absl::Milliseconds(100), stop))
    bundle = performer.bundles.Get(lease, stop);
  if (IsPassing(bundle.status()) || absl::IsUnauthenticated(bundle.status()) ||
      ReasonOf(bundle.status()) == v1::ERROR_REASON_NOT_LEASED)
    return absl::CancelledError("stopped");
  RETURN_IF_ERROR(bundle.status());
  if (lease.has_comparison()) return CompareWithModel(lease.comparison(), place(**bundle));
  if (lease.has_brief())
    return patch ? GeneratePatch(brief, place(**bundle))
                 : GenerateWithCommand(brief, place(**bundle));
  v1::ReportResultRequest report;
  ASSIGN_OR_RETURN(*report.mutable_verdict(),
                   performer.stages->Run(lease.verification(), lease.seed(), **bundle, stop));
  return report;
}

}  // namespace

std::optional<v1::ReportResultRequest> Performer::Perform(const v1::Lease& lease,
                                                          const std::stop_token& stop) {
  auto result = Attempt(*this, lease, stop);
  if (absl::IsCancelled(result.status())) return std::nullopt;
  v1::ReportResultRequest report;
  if (result.ok()) {
    report = *std::move(result);
    AddEmbedding(lease.brief(), {endpoint, stop}, report);
  } else {
    bundles.Forget(lease);
    // A full disk, like a missing program, is no fault of the candidate's, and does not pass.
    const bool fatal =
        absl::IsFailedPrecondition(result.status()) || absl::IsResourceExhausted(result.status());
    *report.mutable_fault() = MakeFault(fatal ? v1::FAULT_KIND_FATAL : v1::FAULT_KIND_TRANSIENT,
                                        ToUtf8(result.status().message()));
  }
  report.set_lease_token(lease.token());
  return report;
}

absl::StatusOr<const Sandbox*> Performer::ToolSandbox() {
  std::call_once(tried_sandbox, [this] { tool_sandbox = Sandbox::Create(sandbox_options); });
  RETURN_IF_ERROR(tool_sandbox.status());
  return &*tool_sandbox;
}

}  // namespace coppice

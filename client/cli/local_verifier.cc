#include "client/cli/local_verifier.h"

#include <random>

#include "base/errors.h"
#include "base/limits.h"
#include "base/patch/gate.h"
#include "base/problem/bundle.h"
#include "base/problem/cascade.h"
#include "base/problem/command.h"
#include "base/problem/verification.h"
#include "base/signals/signal.h"
#include "base/times.h"
#include "base/usage.h"
#include "client/worker/judges/judges.h"
#include "client/worker/outbox.h"

namespace coppice {
namespace {

constexpr int kTriesForACall = 3;

std::vector<LocalFile> InFolder(const ProblemFile& loaded,
                                const google::protobuf::RepeatedPtrField<v1::File>& files) {
  std::vector<LocalFile> local;
  for (const v1::File& file : files)
    local.push_back(LocalFile::Of(file, loaded.SourceOf(file.path())));
  return local;
}

}  // namespace

absl::StatusOr<std::unique_ptr<LocalVerifier>> LocalVerifier::Start(const ProblemFile& loaded,
                                                                    Options options) {
  ASSIGN_OR_RETURN(TempFolder scratch, TempFolder::Create());
  ASSIGN_OR_RETURN(
      Sandbox sandbox,
      Sandbox::Create({options.sandbox, RealPath(scratch.path()), {loaded.folder}, true}));
  std::unique_ptr<LocalVerifier> verifier(
      new LocalVerifier(loaded, std::move(options), std::move(scratch), std::move(sandbox)));
  for (const std::string& path : loaded.problem.candidate().context()) {
    const auto text = ReadTextFile(loaded.SourceOf(path), kMaxContextBytes);
    if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
    verifier->context_.emplace_back().set_path(path);
    verifier->context_.back().set_content(*text);
  }
  return verifier;
}

LocalVerifier::LocalVerifier(const ProblemFile& loaded, Options options, TempFolder scratch,
                             Sandbox sandbox)
    : loaded_(loaded),
      options_(std::move(options)),
      scratch_(std::move(scratch)),
      runner_(std::move(sandbox)) {}

absl::StatusOr<LocalVerifier::Trial> LocalVerifier::Try(const std::string& content,
                                                        std::optional<int64_t> seed) {
  const v1::Problem& problem = loaded_.problem;
  Trial trial;
  v1::Candidate& candidate = trial.candidate;
  candidate.set_content(content);
  candidate.set_size_bytes(std::ssize(content));
  if (const auto failure = Screen(content)) {
    candidate.set_status(v1::CANDIDATE_STATUS_FAILED);
    Distil(*candidate.mutable_failure() = *failure);
    return trial;
  }
  candidate.set_status(v1::CANDIDATE_STATUS_PENDING);
  std::vector<v1::Artifact> artifacts;
  for (int i = NextStage(problem, -1); i >= 0; i = NextStage(problem, i)) {
    if (!IsSandboxed(problem.stages(i)) && (options_.offline || !problem.stages(i).has_rubric())) {
      trial.out_of_reach = i;
      return trial;
    }
    ASSIGN_OR_RETURN(v1::Verdict verdict, RunStage(i, content, seed, artifacts));
    trial.missing_metric = MissingMetric(problem, i, verdict);
    ApplyVerdict(problem, i, verdict, candidate);
    trial.verdicts.push_back(std::move(verdict));
    if (candidate.status() != v1::CANDIDATE_STATUS_PENDING) return trial;
  }
  MarkPassed(problem, candidate);
  return trial;
}

absl::StatusOr<v1::Verdict> LocalVerifier::TryStage(int stage, const std::string& content) {
  const v1::Problem& problem = loaded_.problem;
  std::vector<v1::Artifact> artifacts;
  const v1::Stage& settings = problem.stages(stage);
  const bool sees_artifacts = !settings.has_rubric() || !settings.rubric().artifacts().empty();
  for (int i = 0; i < stage && sees_artifacts; ++i) {
    if (IsSandboxed(problem.stages(i)) && !problem.stages(i).holdout())
      RETURN_IF_ERROR(RunStage(i, content, {}, artifacts).status());
  }
  ASSIGN_OR_RETURN(v1::Verdict verdict, RunStage(stage, content, {}, artifacts));
  CompleteVerdict(problem, stage, "", verdict);
  return verdict;
}

absl::StatusOr<v1::ReportResultRequest> LocalVerifier::Call(
    absl::FunctionRef<absl::StatusOr<v1::ReportResultRequest>()> call) {
  ASSIGN_OR_RETURN(v1::ReportResultRequest report, Persevere(call, options_.stop));
  AddUsage(spent_, report.usage());
  if (report.has_fault()) return absl::AbortedError(report.fault().message());
  return report;
}

std::optional<v1::Failure> LocalVerifier::Screen(const std::string& content) const {
  const v1::Problem& problem = loaded_.problem;
  auto failure = SizeFailure(problem, std::ssize(content));
  if (failure || problem.candidate().kind() != v1::CANDIDATE_KIND_PATCH) return failure;
  return CheckPatch(
             problem, content,
             [&](const v1::File& file) {
               return ReadFile(loaded_.SourceOf(file.path()), kMaxPatchedFileBytes).value_or("");
             })
      .failure;
}

absl::StatusOr<v1::Verdict> LocalVerifier::RunStage(int stage, const std::string& content,
                                                    std::optional<int64_t> seed,
                                                    std::vector<v1::Artifact>& artifacts) {
  v1::Verification task = VerificationFor(loaded_.problem, stage, context_, artifacts);
  task.set_content(content);
  const auto blame = [&](const absl::Status& status) {
    return absl::AbortedError(
        absl::StrCat("stage `", task.stage().name(), "`: ", status.message()));
  };
  if (task.stage().has_rubric()) {
    v1::Verdict verdict;
    const absl::Time start = Now();
    while (verdict.reviews_size() < task.stage().rubric().reviews()) {
      const auto report = Call([&] {
        return ReviewWithModel(task, {options_.endpoint, options_.stop});
      });
      if (!report.ok()) return blame(report.status());
      *verdict.add_reviews() = report->verdict().reviews(0);
    }
    *verdict.mutable_duration() = ToProto(Now() - start);
    return verdict;
  }
  const v1::Bundle bundle = BundleFor(loaded_.problem, &task.stage());
  const LocalBundle files = {InFolder(loaded_, bundle.files()),
                             InFolder(loaded_, bundle.private_files())};
  const auto run = [&] {
    return runner_.Run(task, seed.value_or(std::random_device()() >> 1), files, options_.stop);
  };
  if (task.stage().has_regression()) {
    if (!baselines_.contains(stage)) {
      const auto found = run();
      if (!found.ok()) return blame(found.status());
      baselines_[stage] = found->baseline();
    }
    *task.mutable_baseline() = baselines_[stage];
  }
  auto verdict = run();
  if (!verdict.ok()) return blame(verdict.status());
  if (!verdict->artifacts().empty())
    artifacts.assign(verdict->artifacts().begin(), verdict->artifacts().end());
  return verdict;
}

absl::StatusOr<v1::ReportResultRequest> Persevere(
    absl::FunctionRef<absl::StatusOr<v1::ReportResultRequest>()> call,
    const std::stop_token& stop) {
  v1::Usage spent;
  for (int tries = 1;; ++tries) {
    ASSIGN_OR_RETURN(v1::ReportResultRequest report, call());
    AddUsage(spent, report.usage());
    *report.mutable_usage() = spent;
    const v1::Fault& fault = report.fault();
    const absl::Duration pause = std::max(FromProto(fault.retry_after()), absl::Milliseconds(500));
    if (!report.has_fault() || tries == kTriesForACall || fault.kind() == v1::FAULT_KIND_FATAL ||
        fault.kind() == v1::FAULT_KIND_REJECTED || pause > absl::Minutes(1) || !Sleep(pause, stop))
      return report;
  }
}

}  // namespace coppice

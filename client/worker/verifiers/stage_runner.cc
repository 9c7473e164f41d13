#include "client/worker/verifiers/stage_runner.h"

#include <fcntl.h>
#include <re2/re2.h>

#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/limits.h"
#include "base/problem/command.h"
#include "base/signals/secrets.h"
#include "base/signals/signal.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/worker/sandbox/start_failure.h"
#include "client/worker/verifiers/artifacts.h"
#include "client/worker/verifiers/blocked.h"
#include "client/worker/verifiers/junit.h"
#include "client/worker/verifiers/regression.h"
#include "client/worker/verifiers/result_file.h"
#include "client/worker/workspace/working_copy.h"

namespace coppice {
namespace {

using Ending = ProcessOutcome::Ending;

v1::Failure FailureOf(const v1::Stage& stage, const ProcessOutcome& outcome) {
  switch (outcome.ending) {
    case Ending::kOutOfTime:
      return MakeFailure(v1::FAILURE_KIND_TIMEOUT, "it ran for more than ",
                         FormatSpan(FromProto(stage.timeout())), ", the stage's `timeout`");
    case Ending::kOutOfMemory:
      return MakeFailure(v1::FAILURE_KIND_OUT_OF_MEMORY, "it took more than ",
                         FormatSize(stage.memory_bytes()), ", the stage's `memory`");
    case Ending::kTooManyProcesses:
      return MakeFailure(v1::FAILURE_KIND_CRASH, "it was killed for having more than ",
                         stage.processes(), " processes, the stage's `processes`");
    case Ending::kTooMuchOutput:
      return MakeFailure(v1::FAILURE_KIND_CRASH, "it was killed for writing more than ",
                         FormatSize(stage.max_output_bytes()), ", the stage's `max_output`");
    case Ending::kExited:
      break;
  }
  // One huge allocation is refused before it takes any memory.
  static const LazyRE2 kRefusedMemory = {
      R"((?:MemoryError\b[^\n]*|std::bad_alloc|memory allocation of \d+ bytes failed[^\n]*)\s*$)"};
  const bool refused = RE2::PartialMatch(std::string(Tail(outcome.err, 500)), *kRefusedMemory);
  return MakeFailure(refused ? v1::FAILURE_KIND_OUT_OF_MEMORY : v1::FAILURE_KIND_CRASH,
                     outcome.DescribeExit());
}

// A key of no known form is known by the name of its variable.
void MaskVariables(const Job& job, v1::Verdict& verdict) {
  static const LazyRE2 kSecretName = {
      "(?i)(^|_)(API)?(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|CREDENTIALS?)(_|$)"};
  constexpr size_t kShortestSecret = 6;
  for (const auto& variable : job.variables) {
    if (variable.second.size() < kShortestSecret ||
        !RE2::PartialMatch(variable.first, *kSecretName))
      continue;
    ForEachText(verdict, [&](std::string& text) {
      absl::StrReplaceAll({{variable.second, kMask}}, &text);
    });
  }
}

std::string JUnitOf(const Cell& cell) {
  const auto file = OpenPlainFile(cell.io() / "junit.xml");
  return file.ok() ? ReadAll(*file, kMaxResultFileBytes).value_or("") : "";
}

void AddJUnit(const Cell& cell, v1::Failure& failure) {
  if (const auto signal = ReadJUnit(JUnitOf(cell))) {
    failure.mutable_signal()->clear_failing_tests();
    failure.mutable_signal()->MergeFrom(*signal);
  }
}

// One candidate in one stage: `produce`, if there is one, and then `command` or `python`.
class Trial {
 public:
  Trial(const Sandbox& sandbox, const v1::Verification& task, const LocalBundle& bundle, Job job,
        WarmPool::Loan python, std::stop_token stop)
      : sandbox_(sandbox),
        python_(std::move(python)),
        task_(task),
        stage_(task.stage()),
        bundle_(bundle),
        job_(std::move(job)),
        stop_(std::move(stop)) {}

  absl::StatusOr<v1::Verdict> Run() {
    ASSIGN_OR_RETURN(v1::Verdict verdict,
                     stage_.has_regression() && !task_.has_baseline() ? FindBaseline() : Verify());
    *verdict.mutable_logs() = logs_;
    if (sandbox_.confines()) verdict.set_blocked(WhatWasBlocked(job_, mounted_, verdict));
    MaskVariables(job_, verdict);
    Distil(verdict);
    return verdict;
  }

 private:
  absl::StatusOr<v1::Verdict> Verify() {
    std::optional<Cell> fresh;
    if (python_ == nullptr) {
      ASSIGN_OR_RETURN(fresh, sandbox_.NewCell());
    }
    Cell& scorer = fresh ? *fresh : python_->cell();
    RETURN_IF_ERROR(Fill(scorer, bundle_.private_files));
    v1::Verdict verdict;
    if (!stage_.has_produce()) {
      ASSIGN_OR_RETURN(const std::optional<v1::Failure> failure, Patch(scorer));
      if (failure) *verdict.mutable_failure() = *failure;
    } else {
      ASSIGN_OR_RETURN(const std::optional<v1::Failure> failure, Produce(scorer));
      if (failure) *verdict.mutable_failure() = *failure;
    }
    if (!verdict.has_failure()) {
      ASSIGN_OR_RETURN(verdict, stage_.has_regression() ? Regress(scorer) : Score(scorer));
      if (!stage_.has_regression()) Gather(scorer, verdict);
    }
    return verdict;
  }

  bool IsPatch() const { return task_.kind() == v1::CANDIDATE_KIND_PATCH; }
  // A patch stays out of the repository that it changes.
  fs::path CandidateIn(const Cell& cell) const {
    return (IsPatch() ? cell.io() : cell.work()) / ("candidate" + task_.suffix());
  }

  absl::StatusOr<std::optional<v1::Failure>> Patch(Cell& cell) const {
    const absl::Status applied = IsPatch() ? ApplyTo(cell, task_.content()) : absl::OkStatus();
    if (absl::IsInvalidArgument(applied))
      return MakeFailure(v1::FAILURE_KIND_INVALID, "the patch does not apply: ", applied.message());
    RETURN_IF_ERROR(applied);
    return std::nullopt;
  }

  // Sets `failure` unless the command succeeded.
  absl::StatusOr<TestRun> RunTests(const Cell& cell, std::optional<v1::Failure>& failure) {
    job_.printed_bytes_kept = kMaxReplyBytes;
    // So that a plain `pytest` names its tests too.
    if (!Mentions(stage_.command(), "{junit}"))
      job_.variables["PYTEST_ADDOPTS"] =
          absl::StrCat(pytest_options_, " ",
                       ShellWord("--junitxml=" + sandbox_.Inside(cell, cell.io() / "junit.xml")));
    ASSIGN_OR_RETURN(const ProcessOutcome outcome, Step(cell, stage_.command()));
    TestRun run = {outcome.Succeeded(), TestsInJUnit(JUnitOf(cell))};
    if (run.tests.empty()) run.tests = TestsInLog(absl::StrCat(outcome.out, "\n", outcome.err));
    if (run.clean) return run;
    failure = FailureOf(stage_, outcome);
    if (outcome.ending == Ending::kExited) failure->set_kind(v1::FAILURE_KIND_INVALID);
    return run;
  }

  absl::StatusOr<v1::Verdict> FindBaseline() {
    v1::Verdict verdict;
    std::vector<TestRun> runs;
    const std::string seed = job_.variables["COPPICE_SEED"];
    while (std::ssize(runs) < stage_.regression().runs()) {
      ASSIGN_OR_RETURN(const Cell cell, Furnish(bundle_.private_files));
      job_.variables["COPPICE_SEED"] = absl::StrCat(DeriveSeed(std::stoll(seed), std::ssize(runs)));
      std::optional<v1::Failure> failure;
      logs_.Clear();
      ASSIGN_OR_RETURN(runs.emplace_back(), RunTests(cell, failure));
      if (failure) *verdict.mutable_failure() = *failure;
    }
    *verdict.mutable_baseline() = BaselineOf(runs);
    return verdict;
  }

  absl::StatusOr<v1::Verdict> Regress(const Cell& cell) {
    std::optional<v1::Failure> failure;
    ASSIGN_OR_RETURN(const TestRun run, RunTests(cell, failure));
    const Regressions found = CompareWith(task_.baseline(), run);
    const bool cut_off = failure && failure->kind() != v1::FAILURE_KIND_INVALID;
    v1::Verdict verdict;
    (*verdict.mutable_metrics())["broken"] = std::max<double>(
        static_cast<double>(found.broken.size()), found.command_broken || cut_off ? 1 : 0);
    (*verdict.mutable_metrics())["fixed"] = found.fixed;
    if (verdict.metrics().at("broken") == 0) return verdict;
    v1::Failure& why = *verdict.mutable_failure() = failure.value_or(
        MakeFailure(v1::FAILURE_KIND_INVALID, "the command succeeded without running every test"));
    if (found.broken.empty() || cut_off) return verdict;
    v1::Signal& signal = *why.mutable_signal();
    signal.set_kind("regression");
    signal.set_message(
        absl::StrCat("`", found.broken[0], "` passed on the untouched code, and no longer does"));
    signal.mutable_failing_tests()->Assign(found.broken.begin(), found.broken.end());
    signal.set_details(std::string(Tail(why.message(), kKiB)));
    why.set_message(signal.message());
    return verdict;
  }

  absl::StatusOr<Cell> Furnish(const std::vector<LocalFile>& private_files) const {
    ASSIGN_OR_RETURN(Cell cell, sandbox_.NewCell());
    RETURN_IF_ERROR(Fill(cell, private_files));
    return cell;
  }

  absl::Status Fill(Cell& cell, const std::vector<LocalFile>& private_files) const {
    RETURN_IF_ERROR(cell.Add(bundle_.files));
    RETURN_IF_ERROR(cell.Add(private_files));
    RETURN_IF_ERROR(IsPatch() ? WriteFile(CandidateIn(cell), task_.content())
                              : cell.Write(CandidateIn(cell).filename(), task_.content()));
    RETURN_IF_ERROR(cell.AddFolder(cell.io() / "artifacts"));
    return WriteArtifacts(task_.artifacts(), cell.io() / "artifacts");
  }

  absl::StatusOr<ProcessOutcome> Step(const Cell& cell, const v1::Command& command) {
    job_.argv = Expand(command, {{"{candidate}", sandbox_.Inside(cell, CandidateIn(cell))},
                                 {"{output}", sandbox_.Inside(cell, cell.io() / "output")},
                                 {"{junit}", sandbox_.Inside(cell, cell.io() / "junit.xml")}});
    job_.variables["COPPICE_ARTIFACTS"] = sandbox_.Inside(cell, cell.io() / "artifacts");
    mounted_ = cell.shared();
    const fs::path subject = stage_.has_produce() ? cell.io() / "output" : CandidateIn(cell);
    auto outcome = python_ != nullptr && &cell == &python_->cell()
                       ? python_->Call(task_, sandbox_.Inside(cell, subject), job_, stop_)
                       : sandbox_.Run(cell, job_, stop_);
    if (outcome.ok()) {
      logs_.mutable_out()->append(HeadAndTail(outcome->out, kMaxLogBytes / 2));
      logs_.mutable_err()->append(HeadAndTail(outcome->err, kMaxLogBytes / 2));
    }
    return RequireStarted(command, std::move(outcome));
  }

  // Leaves the output, and nothing else of what `produce` wrote, in the scorer's cell.
  absl::StatusOr<std::optional<v1::Failure>> Produce(const Cell& scorer) {
    ASSIGN_OR_RETURN(Cell cell, Furnish({}));
    if (auto failure = Patch(cell); !failure.ok() || *failure) return failure;
    ASSIGN_OR_RETURN(const ProcessOutcome outcome, Step(cell, stage_.produce()));
    if (!outcome.Succeeded()) return FailureOf(stage_, outcome);
    const auto output = OpenPlainFile(cell.io() / "output");
    if (!output.ok())
      return MakeFailure(v1::FAILURE_KIND_BAD_RESULT, "the {output} of `produce` ",
                         output.status().message());
    ASSIGN_OR_RETURN(const Fd copy,
                     Open(scorer.io() / "output", O_WRONLY | O_CREAT | O_EXCL, 0755));
    int64_t bytes = 0;
    const absl::Status copied = ReadChunks(*output, [&](absl::string_view chunk) {
      return (bytes += std::ssize(chunk)) > stage_.max_output_bytes() ? absl::OutOfRangeError("")
                                                                      : WriteAll(copy, chunk);
    });
    if (bytes > stage_.max_output_bytes())
      return FailureOf(stage_, {.ending = Ending::kTooMuchOutput});
    RETURN_IF_ERROR(copied);
    return std::nullopt;
  }

  absl::StatusOr<v1::Verdict> Score(const Cell& cell) {
    const fs::path result = cell.io() / "result.json";
    job_.variables["COPPICE_RESULT"] = sandbox_.Inside(cell, result);
    ASSIGN_OR_RETURN(const ProcessOutcome outcome, Step(cell, stage_.command()));
    const bool by_exit_code = stage_.result() == v1::RESULT_KIND_EXIT_CODE;
    if (outcome.Succeeded() && by_exit_code) return v1::Verdict();
    if (outcome.Succeeded())
      return ReadResultFile(python_ != nullptr && python_->HasReturned() ? python_->returned()
                                                                         : result);
    v1::Verdict verdict;
    *verdict.mutable_failure() = FailureOf(stage_, outcome);
    if (by_exit_code && outcome.ending == Ending::kExited)
      verdict.mutable_failure()->set_kind(v1::FAILURE_KIND_INVALID);
    return verdict;
  }

  // What `command` left besides its result.
  static void Gather(const Cell& cell, v1::Verdict& verdict) {
    if (verdict.has_failure()) AddJUnit(cell, *verdict.mutable_failure());
    if (auto artifacts = CollectArtifacts(cell.io() / "artifacts"); artifacts.ok()) {
      *verdict.mutable_artifacts() = *std::move(artifacts);
    } else if (!verdict.has_failure()) {
      *verdict.mutable_failure() =
          MakeFailure(v1::FAILURE_KIND_BAD_RESULT, "the folder $COPPICE_ARTIFACTS ",
                      artifacts.status().message());
    }
  }

  const Sandbox& sandbox_;
  // Set for a stage with `python`, which then scores in its cell.
  const WarmPool::Loan python_;
  const v1::Verification& task_;
  const v1::Stage& stage_;
  const LocalBundle& bundle_;
  Job job_;
  const std::string pytest_options_ =
      job_.variables.contains("PYTEST_ADDOPTS") ? job_.variables.at("PYTEST_ADDOPTS") : "";
  const std::stop_token stop_;
  v1::Logs logs_;
  // In the latest step.
  std::vector<LocalFile> mounted_;
};

}  // namespace

absl::StatusOr<v1::Verdict> StageRunner::Run(const v1::Verification& task, int64_t seed,
                                             const LocalBundle& bundle,
                                             const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Hardware::Claim claim,
                   hardware_.Take(task.stage().cores(), task.stage().gpus(), stop));
  ASSIGN_OR_RETURN(Job job, Job::For(task.stage()));
  job.cores = claim.cores;
  job.variables["COPPICE_SEED"] = absl::StrCat(seed);
  job.variables["CUDA_VISIBLE_DEVICES"] = absl::StrJoin(claim.gpus, ",");
  const absl::Time start = Now();
  WarmPool::Loan python;
  if (task.stage().has_python()) {
    ASSIGN_OR_RETURN(python, warm_.Borrow(sandbox_, task, bundle, job, stop));
  }
  ASSIGN_OR_RETURN(v1::Verdict verdict,
                   Trial(sandbox_, task, bundle, std::move(job), std::move(python), stop).Run());
  *verdict.mutable_duration() = ToProto(Now() - start);
  return verdict;
}

}  // namespace coppice

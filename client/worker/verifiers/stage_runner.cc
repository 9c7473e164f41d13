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
#include "client/worker/verifiers/junit.h"
#include "client/worker/verifiers/result_file.h"

namespace coppice {
namespace {

using Ending = Outcome::Ending;

absl::StatusOr<Job> JobFor(const v1::Stage& stage, int64_t seed, const Hardware::Claim& claim) {
  Job job = {.limits = {FromProto(stage.timeout()), stage.memory_bytes(), stage.processes(),
                        stage.max_output_bytes()},
             .cores = claim.cores,
             .network = stage.network(),
             .gpus = stage.gpus() > 0,
             .paths = {stage.paths().begin(), stage.paths().end()}};
  for (const std::string& entry : stage.env()) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(entry, absl::MaxSplits('=', 1));
    const char* value =
        absl::StrContains(entry, '=') ? parts.second.c_str() : std::getenv(entry.c_str());
    if (value == nullptr)
      return absl::FailedPreconditionError("it asks for the variable " + entry +
                                           ", which is not set");
    job.variables[parts.first] = value;
  }
  job.variables["COPPICE_SEED"] = absl::StrCat(seed);
  job.variables["CUDA_VISIBLE_DEVICES"] = absl::StrJoin(claim.gpus, ",");
  return job;
}

v1::Failure FailureOf(const v1::Stage& stage, const Outcome& outcome) {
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

void AddJUnit(const fs::path& report, v1::Failure& failure) {
  const auto file = OpenPlainFile(report);
  if (!file.ok()) return;
  if (const auto signal = ReadJUnit(ReadAll(*file, kMaxResultFileBytes).value_or(""))) {
    failure.mutable_signal()->clear_failing_tests();
    failure.mutable_signal()->MergeFrom(*signal);
  }
}

// One candidate in one stage: `produce`, if there is one, and then `command`.
class Trial {
 public:
  Trial(const Sandbox& sandbox, const v1::Verification& task, const LocalBundle& bundle, Job job,
        std::stop_token stop)
      : sandbox_(sandbox),
        task_(task),
        stage_(task.stage()),
        bundle_(bundle),
        job_(std::move(job)),
        stop_(std::move(stop)) {}

  absl::StatusOr<v1::Verdict> Run() {
    ASSIGN_OR_RETURN(const Cell scorer, Furnish(bundle_.private_files));
    v1::Verdict verdict;
    if (stage_.has_produce()) {
      ASSIGN_OR_RETURN(const std::optional<v1::Failure> failure, Produce(scorer));
      if (failure) *verdict.mutable_failure() = *failure;
    }
    if (!verdict.has_failure()) {
      ASSIGN_OR_RETURN(verdict, Score(scorer));
      Gather(scorer, verdict);
    }
    *verdict.mutable_logs() = logs_;
    MaskVariables(job_, verdict);
    Distil(verdict);
    return verdict;
  }

 private:
  std::string CandidateName() const { return "candidate" + task_.suffix(); }

  absl::StatusOr<Cell> Furnish(const std::vector<LocalFile>& private_files) const {
    ASSIGN_OR_RETURN(Cell cell, sandbox_.NewCell());
    RETURN_IF_ERROR(cell.Add(bundle_.files));
    RETURN_IF_ERROR(cell.Add(private_files));
    RETURN_IF_ERROR(cell.Write(CandidateName(), task_.content()));
    RETURN_IF_ERROR(WriteArtifacts(task_.artifacts(), cell.io() / "artifacts"));
    return cell;
  }

  absl::StatusOr<Outcome> Step(const Cell& cell, const v1::Command& command) {
    job_.argv =
        Expand(command, {{"{candidate}", sandbox_.Inside(cell, cell.work() / CandidateName())},
                         {"{output}", sandbox_.Inside(cell, cell.io() / "output")},
                         {"{junit}", sandbox_.Inside(cell, cell.io() / "junit.xml")}});
    job_.variables["COPPICE_ARTIFACTS"] = sandbox_.Inside(cell, cell.io() / "artifacts");
    auto outcome = sandbox_.Run(cell, job_, stop_);
    if (outcome.ok()) {
      logs_.mutable_out()->append(outcome->out);
      logs_.mutable_err()->append(outcome->err);
    }
    return RequireStarted(command, std::move(outcome));
  }

  // Leaves the output, and nothing else of what `produce` wrote, in the scorer's cell.
  absl::StatusOr<std::optional<v1::Failure>> Produce(const Cell& scorer) {
    ASSIGN_OR_RETURN(const Cell cell, Furnish({}));
    ASSIGN_OR_RETURN(const Outcome outcome, Step(cell, stage_.produce()));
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
    ASSIGN_OR_RETURN(const Outcome outcome, Step(cell, stage_.command()));
    const bool by_exit_code = stage_.result() == v1::RESULT_KIND_EXIT_CODE;
    if (outcome.Succeeded()) return by_exit_code ? v1::Verdict() : ReadResultFile(result);
    v1::Verdict verdict;
    *verdict.mutable_failure() = FailureOf(stage_, outcome);
    if (by_exit_code && outcome.ending == Ending::kExited)
      verdict.mutable_failure()->set_kind(v1::FAILURE_KIND_INVALID);
    return verdict;
  }

  // What `command` left besides its result.
  static void Gather(const Cell& cell, v1::Verdict& verdict) {
    if (verdict.has_failure()) AddJUnit(cell.io() / "junit.xml", *verdict.mutable_failure());
    if (auto artifacts = CollectArtifacts(cell.io() / "artifacts"); artifacts.ok()) {
      *verdict.mutable_artifacts() = *std::move(artifacts);
    } else if (!verdict.has_failure()) {
      *verdict.mutable_failure() =
          MakeFailure(v1::FAILURE_KIND_BAD_RESULT, "the folder $COPPICE_ARTIFACTS ",
                      artifacts.status().message());
    }
  }

  const Sandbox& sandbox_;
  const v1::Verification& task_;
  const v1::Stage& stage_;
  const LocalBundle& bundle_;
  Job job_;
  const std::stop_token stop_;
  v1::Logs logs_;
};

}  // namespace

absl::StatusOr<v1::Verdict> StageRunner::Run(const v1::Verification& task, int64_t seed,
                                             const LocalBundle& bundle,
                                             const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Hardware::Claim claim,
                   hardware_.Take(task.stage().cores(), task.stage().gpus(), stop));
  ASSIGN_OR_RETURN(Job job, JobFor(task.stage(), seed, claim));
  const absl::Time start = Now();
  ASSIGN_OR_RETURN(v1::Verdict verdict, Trial(sandbox_, task, bundle, std::move(job), stop).Run());
  *verdict.mutable_duration() = ToProto(Now() - start);
  return verdict;
}

}  // namespace coppice

#include <cstdio>
#include <future>
#include <random>

#include "base/errors.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/problem/bundle.h"
#include "base/problem/cascade.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/problem_flags.h"
#include "client/cli/render.h"
#include "client/cli/signals.h"
#include "client/worker/verifiers/stage_runner.h"

namespace coppice {
namespace {

std::vector<LocalFile> InFolder(const fs::path& folder,
                                const google::protobuf::RepeatedPtrField<v1::File>& files) {
  std::vector<LocalFile> local;
  for (const v1::File& file : files)
    local.push_back({file.path(), folder / file.path(), file.size_bytes(), file.executable()});
  return local;
}

bool IsSeed(const ProblemFile& loaded, const std::string& content) {
  const auto& seeds = loaded.problem.candidate().seeds();
  return std::any_of(seeds.begin(), seeds.end(), [&](const std::string& seed) {
    return ReadTextFile(loaded.folder / seed, kMaxCandidateBytes).value_or("") == content;
  });
}

class Verifier : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("PROBLEM", location_, "A folder with a problem.yaml, or that file");
    flags.Required("FILE", file_, "The candidate");
    flags.Number("--seed", seed_, 0, std::numeric_limits<int32_t>::max(),
                 "The value of $COPPICE_SEED, as a verdict records it. Default: a new one");
    sandbox_.Declare(flags);
    flags.Switch("--logs", logs_, "Also print what the verifiers printed, to standard error");
    flags.Switch("--json", json_, "Print the candidate as JSON");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const ProblemFile loaded, ProblemFile::Load(location_, {.verify_only = true}));
    const auto content = ReadTextFile(file_, kMaxCandidateBytes);
    if (!content.ok()) return absl::InvalidArgumentError(content.status().message());
    candidate_.set_content(*content);
    candidate_.set_size_bytes(std::ssize(*content));
    candidate_.set_status(v1::CANDIDATE_STATUS_PENDING);
    if (const auto failure = SizeFailure(loaded.problem, candidate_.size_bytes())) {
      candidate_.set_status(v1::CANDIDATE_STATUS_FAILED);
      *candidate_.mutable_failure() = *failure;
    }

    StopSignals signals;
    const std::stop_source stop;
    auto done = std::async(std::launch::async, [&] { return RunStages(loaded, stop.get_token()); });
    int signal = 0;
    while (signal == 0 && done.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
      signal = signals.Wait(absl::ZeroDuration());
    stop.request_stop();
    const absl::Status status = done.get();
    if (signal != 0) return 128 + signal;
    RETURN_IF_ERROR(status);

    Print(json_ ? ToJsonText(candidate_, 2) + "\n" : ResultText(candidate_));
    if (missing_metric_ && IsSeed(loaded, *content))
      return loaded.Locate(
          Error(v1::ERROR_REASON_INVALID_PROBLEM, "objective.metric: ", *missing_metric_));
    return candidate_.has_score() ? kSuccess : kNothingPassed;
  }

 private:
  absl::Status RunStages(const ProblemFile& loaded, const std::stop_token& stop) {
    const v1::Problem& problem = loaded.problem;
    ASSIGN_OR_RETURN(const TempFolder scratch, TempFolder::Create());
    ASSIGN_OR_RETURN(
        Sandbox sandbox,
        Sandbox::Create({sandbox_.kind(), RealPath(scratch.path()), {loaded.folder}, true}));
    StageRunner runner(std::move(sandbox));
    v1::Verification task;
    task.set_content(candidate_.content());
    task.set_suffix(problem.candidate().suffix());
    for (int i = 0; candidate_.status() == v1::CANDIDATE_STATUS_PENDING; ++i) {
      const v1::Stage& stage = *task.mutable_stage() = problem.stages(i);
      if (!stage.has_command()) {
        return loaded.Locate(
            Error(v1::ERROR_REASON_INVALID_PROBLEM, "stages[", i,
                  "].worker: only a daemon can reach that worker; submit the file as a seed"));
      }
      const v1::Bundle bundle = BundleFor(problem, &stage);
      auto verdict = runner.Run(task, seed_.value_or(std::random_device()() >> 1),
                                {InFolder(loaded.folder, bundle.files()),
                                 InFolder(loaded.folder, bundle.private_files())},
                                stop);
      if (!verdict.ok())
        return absl::AbortedError(
            absl::StrCat("stage `", stage.name(), "`: ", verdict.status().message()));
      if (logs_)
        std::fputs(Printable(verdict->logs().out() + verdict->logs().err()).c_str(), stderr);
      missing_metric_ = MissingMetric(problem, i, *verdict);
      ApplyVerdict(problem, i, *verdict, candidate_);
    }
    return absl::OkStatus();
  }

  std::string location_;
  std::string file_;
  std::optional<int64_t> seed_;
  SandboxFlag sandbox_;
  bool logs_ = false;
  bool json_ = false;
  v1::Candidate candidate_;
  std::optional<std::string> missing_metric_;
};

}  // namespace

CommandEntry VerifyCommand() {
  return {"verify", "Put one file through a problem's stages",
          "coppice verify examples/bin_packing coppice-out/bin-packing/best.py",
          std::make_unique<Verifier>()};
}

}  // namespace coppice

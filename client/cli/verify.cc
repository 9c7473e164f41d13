#include <cstdio>

#include "base/errors.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/local_verifier.h"
#include "client/cli/problem_flags.h"
#include "client/cli/render.h"
#include "client/cli/signals.h"
#include "client/cli/stored_problem.h"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

bool IsSeed(const ProblemFile& loaded, const std::string& content) {
  const auto& seeds = loaded.problem.candidate().seeds();
  return std::any_of(seeds.begin(), seeds.end(), [&](const std::string& seed) {
    return ReadTextFile(loaded.SourceOf(seed), kMaxCandidateBytes).value_or("") == content;
  });
}

class Verifier : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("PROBLEM", location_,
                   "A folder with a problem.yaml, or that file. With --db or --server, a name");
    flags.Required("FILE", file_,
                   "The candidate. With --db or --server, also a stored one's number");
    target_.DeclarePlace(flags);
    flags.Number("--seed", seed_, 0, std::numeric_limits<int32_t>::max(),
                 "The value of $COPPICE_SEED, as a verdict records it. Default: a new one");
    model_.Declare(flags);
    sandbox_.Declare(flags);
    flags.Switch("--logs", logs_, "Also print what the verifiers printed, to standard error");
    flags.Switch("--json", json_, "Print the candidate as JSON");
  }

  absl::StatusOr<int> Run() override {
    return UnlessInterrupted([&](const std::stop_token& stop) {
      return target_.IsGiven() ? VerifyStored(stop) : VerifyFile(stop);
    });
  }

 private:
  absl::StatusOr<std::string> ReadCandidate() const {
    auto content = ReadTextFile(file_, kMaxCandidateBytes);
    return content.ok() ? content : absl::InvalidArgumentError(content.status().message());
  }

  absl::StatusOr<int> VerifyFile(const std::stop_token& stop) const {
    ASSIGN_OR_RETURN(const ProblemFile loaded,
                     ProblemFile::Load(location_, {.model = model_.name, .verify_only = true}));
    ASSIGN_OR_RETURN(const std::string content, ReadCandidate());
    return Verify(loaded, content, stop);
  }

  absl::StatusOr<int> VerifyStored(const std::stop_token& stop) {
    if (!model_.name.empty())
      return absl::InvalidArgumentError("--model: a stored problem keeps its own models");
    target_.name = location_;
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    ASSIGN_OR_RETURN(const ProblemFile loaded, CheckOut(session));
    const auto id = ParseCandidateId(file_);
    if (!id.ok()) {
      ASSIGN_OR_RETURN(const std::string content, ReadCandidate());
      return Verify(loaded, content, stop);
    }
    auto request = About<v1::GetCandidateRequest>(session.problem);
    request.set_id(*id);
    ASSIGN_OR_RETURN(const auto stored, session.client.Send(request));
    return Verify(loaded, stored.candidate().content(), stop);
  }

  absl::StatusOr<int> Verify(const ProblemFile& loaded, const std::string& content,
                             const std::stop_token& stop) const {
    ASSIGN_OR_RETURN(
        const auto verifier,
        LocalVerifier::Start(loaded, {sandbox_.kind(), {model_.api_base}, false, stop}));
    ASSIGN_OR_RETURN(const LocalVerifier::Trial trial, verifier->Try(content, seed_));
    for (const v1::Verdict& verdict : trial.verdicts) {
      if (logs_) std::fputs(Printable(verdict.logs().out() + verdict.logs().err()).c_str(), stderr);
      if (!verdict.blocked().empty()) spdlog::warn("{}", Printable(verdict.blocked()));
    }
    if (trial.out_of_reach && loaded.problem.stages(*trial.out_of_reach).worker().empty()) {
      spdlog::info("it passes all the stages before `{}`, which only a search can put it through",
                   Printable(loaded.problem.stages(*trial.out_of_reach).name()));
    } else if (trial.out_of_reach) {
      return loaded.Locate(
          Error(v1::ERROR_REASON_INVALID_PROBLEM, "stages[", *trial.out_of_reach,
                "].worker: only a daemon can reach that worker; submit the file as a seed"));
    }
    Print(json_ ? ToJsonText(trial.candidate, 2) + "\n"
                : ResultText(trial.candidate) + Row("spent", SpendText(verifier->spent())));
    if (trial.missing_metric && IsSeed(loaded, content))
      return loaded.Locate(
          Error(v1::ERROR_REASON_INVALID_PROBLEM, "objective.metric: ", *trial.missing_metric));
    return trial.candidate.has_score() || trial.out_of_reach ? kSuccess : kNothingPassed;
  }

  Target target_;
  std::string location_;
  std::string file_;
  std::optional<int64_t> seed_;
  ModelFlags model_;
  SandboxFlag sandbox_;
  bool logs_ = false;
  bool json_ = false;
};

}  // namespace

CommandEntry VerifyCommand() {
  return {"verify", "Put one file through a problem's stages, but for its holdouts",
          "coppice verify examples/bin_packing coppice-out/bin-packing/best.py",
          std::make_unique<Verifier>()};
}

}  // namespace coppice

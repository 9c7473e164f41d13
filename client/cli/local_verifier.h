#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/problem_file/problem_file.h"
#include "client/worker/models/ask.h"
#include "client/worker/verifiers/stage_runner.h"
#include "coppice/v1/worker_service.pb.h"

namespace coppice {

// Puts files through a problem's visible stages in this process, with no daemon and no database.
// An error is the machinery's.
class LocalVerifier {
 public:
  struct Options {
    Sandbox::Kind sandbox = Sandbox::Kind::kBubblewrap;
    Endpoint endpoint;
    bool offline = false;
    std::stop_token stop;
  };

  struct Trial {
    v1::Candidate candidate;
    std::vector<v1::Verdict> verdicts;
    // The stage that it is still pending at: one that is no command or, unless offline, rubric.
    std::optional<int> out_of_reach;
    // See `MissingMetric`.
    std::optional<std::string> missing_metric;
  };

  // `loaded` outlives it.
  static absl::StatusOr<std::unique_ptr<LocalVerifier>> Start(const ProblemFile& loaded,
                                                              Options options);

  // With no seed, each stage gets a new one.
  absl::StatusOr<Trial> Try(const std::string& content, std::optional<int64_t> seed = {});
  // The verdict of one stage, a holdout too, whatever the stages before it say.
  absl::StatusOr<v1::Verdict> TryStage(int stage, const std::string& content);
  // One call, tried again a few times after a fault that may pass.
  absl::StatusOr<v1::ReportResultRequest> Call(
      absl::FunctionRef<absl::StatusOr<v1::ReportResultRequest>()> call);

  const Options& options() const { return options_; }
  const v1::Usage& spent() const { return spent_; }

 private:
  LocalVerifier(const ProblemFile& loaded, Options options, TempFolder scratch, Sandbox sandbox);

  std::optional<v1::Failure> Screen(const std::string& content) const;
  // Replaces `artifacts` with those that the stage leaves.
  absl::StatusOr<v1::Verdict> RunStage(int stage, const std::string& content,
                                       std::optional<int64_t> seed,
                                       std::vector<v1::Artifact>& artifacts);

  const ProblemFile& loaded_;
  const Options options_;
  const TempFolder scratch_;
  StageRunner runner_;
  std::vector<v1::Document> context_;
  // By stage.
  std::map<int, v1::Baseline> baselines_;
  v1::Usage spent_;
};

// Makes a call, and again a few times after a fault that may pass. The report is the last one, with
// the usage of all.
absl::StatusOr<v1::ReportResultRequest> Persevere(
    absl::FunctionRef<absl::StatusOr<v1::ReportResultRequest>()> call, const std::stop_token& stop);

}  // namespace coppice

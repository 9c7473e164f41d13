#include "client/cli/checkup.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/errors.h"
#include "base/limits.h"
#include "base/models/prices.h"
#include "base/problem/cascade.h"
#include "base/problem/command.h"
#include "base/problem/models.h"
#include "base/problem/objective.h"
#include "base/problem/recipes.h"
#include "base/problem/selectors.h"
#include "base/signals/signal.h"
#include "base/source/markers.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/cli/render.h"
#include "client/worker/verifiers/result_file.h"

namespace coppice {
namespace {

using Trial = LocalVerifier::Trial;

constexpr auto kOk = v1::CHECK_RESULT_OK;
constexpr auto kWarning = v1::CHECK_RESULT_WARNING;
constexpr auto kFailed = v1::CHECK_RESULT_FAILED;
constexpr auto kSkipped = v1::CHECK_RESULT_SKIPPED;

// The seed with `filling` in place of all that may change.
std::string Hollowed(const std::string& seed, const std::string& filling) {
  if (!HasMarkers(seed)) return filling;
  std::string text;
  bool inside = false;
  for (const absl::string_view line : Lines(seed)) {
    const Marker marker = MarkerOf(line);
    if (!inside || marker != Marker::kNone)
      absl::StrAppend(&text, line, marker == Marker::kStart ? filling : "");
    if (marker != Marker::kNone) inside = marker == Marker::kStart;
  }
  return text;
}

std::string Told(const v1::Candidate& candidate) {
  return candidate.has_failure()
             ? absl::StrCat(OutcomeText(candidate), ": ",
                            OneLine(Headline(candidate.failure().signal()), 200))
             : OutcomeText(candidate);
}

v1::Check OutOfReach(const std::string& name, const v1::Problem& problem, int stage) {
  return MakeCheck(name, kSkipped, "it gets as far as stage `", problem.stages(stage).name(),
                   "`, which needs ",
                   problem.stages(stage).has_rubric()       ? "a model"
                   : problem.stages(stage).worker().empty() ? "a search"
                                                            : "a worker from outside");
}

v1::Check SeedCheck(const v1::Problem& problem, const Trial& trial) {
  const v1::Candidate& seed = trial.candidate;
  if (trial.out_of_reach) return OutOfReach("seed", problem, *trial.out_of_reach);
  if (!seed.has_score())
    return MakeCheck("seed", seed.has_failure() ? kWarning : kOk, Told(seed),
                     "\nThe search will start from there.");
  const bool done = problem.objective().has_target() &&
                    Reaches(problem.objective(), seed.score(), problem.objective().target());
  v1::Check check = MakeCheck("seed", done ? kWarning : kOk, Told(seed),
                              done ? ", which already reaches the target" : "");
  (*check.mutable_figures())["score"] = seed.score();
  return check;
}

v1::Check SpeedCheck(const v1::Problem& problem, const std::vector<Trial>& trials) {
  absl::Duration total;
  std::string tight;
  for (const Trial& trial : trials) {
    for (const v1::Verdict& verdict : trial.verdicts) {
      const absl::Duration time = FromProto(verdict.duration());
      total += time;
      if (2 * time >
          FromProto(
              std::ranges::find(problem.stages(), verdict.stage(), &v1::Stage::name)->timeout()))
        tight = verdict.stage();
    }
  }
  const absl::Duration mean = total / std::ssize(trials);
  v1::Check check = MakeCheck("speed", tight.empty() ? kOk : kWarning, "verifying the seed takes ",
                              FormatSpan(mean));
  if (const int64_t count = problem.budget().candidates(); count > 0)
    absl::StrAppend(check.mutable_message(), ", so ", count, " such take ",
                    FormatSpan(mean * count), " in one slot");
  if (!tight.empty())
    absl::StrAppend(check.mutable_message(), "\nStage `", tight,
                    "` uses over half of its `timeout`.");
  (*check.mutable_figures())["seconds"] = absl::ToDoubleSeconds(mean);
  return check;
}

v1::Check NoiseCheck(const std::vector<Trial>& trials) {
  std::vector<double> scores;
  for (const Trial& trial : trials) {
    if (trial.candidate.has_score()) scores.push_back(trial.candidate.score());
  }
  if (trials.size() < 2 || scores.empty())
    return MakeCheck("noise", kSkipped, "it needs two runs of a seed that passes");
  if (scores.size() < trials.size())
    return MakeCheck("noise", kWarning, "the seed passed only ", scores.size(), " of ",
                     trials.size(), " runs");
  const auto [least, most] = std::ranges::minmax(scores);
  v1::Check check =
      least == most
          ? MakeCheck("noise", kOk, trials.size(), " runs gave the same score")
          : MakeCheck("noise", kWarning, trials.size(), " runs gave from ", FormatScore(least),
                      " to ", FormatScore(most), "; smaller gains than that may be luck");
  (*check.mutable_figures())["range"] = most - least;
  return check;
}

// A verifier that scores whatever fails as 0 is not blind, though the seed may score 0 too.
v1::Check ProbeCheck(const std::string& name, const v1::Problem& problem, const v1::Candidate& seed,
                     const Trial& trial) {
  const v1::Candidate& probe = trial.candidate;
  const v1::Objective& objective = problem.objective();
  if (trial.out_of_reach) return OutOfReach(name, problem, *trial.out_of_reach);
  if (!probe.has_score()) return MakeCheck(name, kOk, Told(probe));
  const bool wins =
      ScoringStage(problem) < 0 ||
      (objective.has_target() && Reaches(objective, probe.score(), objective.target())) ||
      (seed.has_score() && Reaches(objective, probe.score(), seed.score()) &&
       (probe.score() != 0 || seed.score() != 0));
  return MakeCheck(name, wins ? kFailed : kWarning, Told(probe),
                   wins ? ", so a candidate that does nothing can win"
                        : R"(; with "valid": false and a reason, it could be repaired)");
}

v1::Check MessagesCheck(const std::vector<v1::Failure>& failures) {
  if (failures.empty()) return MakeCheck("messages", kSkipped, "nothing failed");
  std::set<std::string> signatures;
  for (const v1::Failure& failure : failures) {
    const std::string text = Explain(failure);
    if (text == kNoReasonGiven || RE2::FullMatch(text, R"(exit status \d+)"))
      return MakeCheck("messages", kWarning, "vague: all that a generator would be told is `", text,
                       "`");
    signatures.insert(failure.signature());
  }
  if (failures.size() > 1 && signatures.size() == 1)
    return MakeCheck("messages", kWarning, "vague: ", failures.size(),
                     " different mistakes all read `", OneLine(Headline(failures[0].signal()), 200),
                     "`. Say what is wrong, and where");
  return MakeCheck("messages", kOk, failures.size(), " mistakes gave ", signatures.size(),
                   " different messages");
}

// One that is broken would veto every finalist, after the budget has been spent.
absl::Status CheckHoldouts(const v1::Problem& problem, const v1::Candidate& seed,
                           LocalVerifier& verifier, const Reporter& report) {
  for (int i = 0; i < problem.stages_size() && seed.has_score(); ++i) {
    const v1::Stage& stage = problem.stages(i);
    if (!stage.holdout() || !IsSandboxed(stage)) continue;
    ASSIGN_OR_RETURN(const v1::Verdict verdict, verifier.TryStage(i, seed.content()));
    const v1::FailureKind kind = verdict.failure().kind();
    const std::string& metric = problem.objective().metric();
    if (verdict.has_failure()) {
      report(MakeCheck(
          "holdout",
          kind == v1::FAILURE_KIND_CRASH || kind == v1::FAILURE_KIND_BAD_RESULT ? kFailed
                                                                                : kWarning,
          "stage `", stage.name(),
          "` would veto the seed: ", OneLine(Headline(verdict.failure().signal()), 200)));
    } else if (!verdict.metrics().empty() && !verdict.metrics().contains(metric)) {
      report(MakeCheck("holdout", kWarning, "stage `", stage.name(), "` gives no `", metric,
                       "`, so there will be no gap to report"));
    } else {
      report(MakeCheck("holdout", kOk, "the seed passes stage `", stage.name(), "`"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

void CheckPrices(const v1::Problem& problem, const Reporter& report) {
  const std::string today = absl::FormatTime("%F", Now(), absl::UTCTimeZone());
  for (const v1::Price& price : PricesOf(problem, Now())) {
    report(MakeCheck("price", price.has_input() ? kOk : kSkipped, PriceText(price)));
    if (const std::string last_day(AbilitiesOf(price.model()).shutdown_date); !last_day.empty())
      report(MakeCheck(
          "model", v1::CHECK_RESULT_WARNING, "`", price.model(),
          last_day <= today ? "` was due to be shut down on " : "` is to be shut down on ",
          last_day));
  }
  for (const v1::Generator& generator : problem.generators()) {
    if (const auto warning = KeyInPlaceOfSubscription(generator))
      report(MakeCheck("price", v1::CHECK_RESULT_WARNING, *warning));
  }
}

absl::Status CheckModels(const v1::Problem& problem, LocalVerifier& verifier,
                         const Reporter& report) {
  std::vector<v1::Model> models;
  for (const v1::Generator& generator : problem.generators()) models.push_back(generator.model());
  v1::Problem judged = problem;
  for (const v1::Model* model : JudgeModels(judged)) models.push_back(*model);
  std::set<std::string> asked;
  for (const v1::Model& model : models) {
    if (model.name().empty() || verifier.options().offline ||
        !asked.insert(model.SerializeAsString()).second)
      continue;
    const absl::Time start = Now();
    const auto answered = verifier.Call([&]() -> absl::StatusOr<v1::ReportResultRequest> {
      ASSIGN_OR_RETURN(
          const ChatAnswer answer,
          Ask(model, {{"user", "Reply with the word: ready"}},
              {verifier.options().endpoint, verifier.options().stop}, absl::Minutes(2)));
      return ReportOfCall(answer);
    });
    if (!answered.ok())
      return absl::AbortedError(
          absl::StrCat("`", model.name(), "`: ", answered.status().message()));
    report(MakeCheck("model", kOk, "`", model.name(), "` answered in ", FormatSpan(Now() - start)));
  }
  if (asked.empty())
    report(
        MakeCheck("model", kSkipped, verifier.options().offline ? "--offline" : "none is named"));
  return absl::OkStatus();
}

absl::Status CheckStages(const ProblemFile& loaded, int runs, LocalVerifier& verifier,
                         const Reporter& report) {
  const v1::Problem& problem = loaded.problem;
  v1::Candidate seed;
  const bool patches = problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH;
  if (problem.candidate().seeds().empty() && !patches) {
    report(
        MakeCheck("seed", kSkipped, "there is none, so speed and noise are not measured either"));
  } else {
    const auto content =
        problem.candidate().seeds().empty()
            ? std::string()
            : ReadTextFile(loaded.SourceOf(problem.candidate().seeds(0)), kMaxCandidateBytes);
    if (!content.ok()) return absl::InvalidArgumentError(content.status().message());
    std::vector<Trial> trials;
    while (std::ssize(trials) < runs) {
      ASSIGN_OR_RETURN(const Trial trial, verifier.Try(*content));
      if (trial.missing_metric)
        return loaded.Locate(
            Error(v1::ERROR_REASON_INVALID_PROBLEM, "objective.metric: ", *trial.missing_metric));
      trials.push_back(trial);
    }
    // A probe that is as good as the seed's worst run can win by luck.
    seed = std::ranges::min(trials, {}, [&](const Trial& trial) {
             return trial.candidate.has_score()
                        ? Oriented(problem.objective().goal(), trial.candidate.score())
                        : HUGE_VAL;
           }).candidate;
    for (const v1::Check& check :
         {SeedCheck(problem, trials[0]), SpeedCheck(problem, trials), NoiseCheck(trials)})
      report(check);
    RETURN_IF_ERROR(CheckHoldouts(problem, seed, verifier, report));
  }
  // The gates refuse a patch that is no diff, and the empty one is the seed.
  if (patches) return absl::OkStatus();
  std::vector<v1::Failure> failures;
  if (seed.has_failure()) failures.push_back(seed.failure());
  for (const auto& [name, filling] :
       {std::pair("empty", ""), std::pair("broken", "}) lorem ipsum dolor ({\n")}) {
    ASSIGN_OR_RETURN(const Trial trial, verifier.Try(Hollowed(seed.content(), filling)));
    report(ProbeCheck(name, problem, seed, trial));
    if (trial.candidate.has_failure()) failures.push_back(trial.candidate.failure());
  }
  report(MessagesCheck(failures));
  return absl::OkStatus();
}

}  // namespace coppice

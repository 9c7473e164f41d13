#include "base/problem/cascade.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/failure.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/problem/approach.h"
#include "base/problem/objective.h"
#include "base/problem/rubric.h"
#include "base/signals/signal.h"
#include "base/text.h"
#include "base/units.h"

namespace coppice {
namespace {

std::optional<v1::Failure> Objection(const v1::Problem& problem, int index,
                                     const v1::Verdict& verdict, const std::string& approach) {
  // A later stage may still put its own label on it.
  const bool labelled =
      !verdict.approach().empty() || verdict.partial() ||
      std::none_of(problem.stages().begin() + index + 1, problem.stages().end(), IsRegular);
  if (labelled && IsBanned(problem.approaches(), approach))
    return MakeFailure(v1::FAILURE_KIND_BANNED_APPROACH, "the approach `", approach, "` is banned");
  if (verdict.partial()) return std::nullopt;
  if (const auto missing = MissingMetric(problem, index, verdict)) {
    return MakeFailure(v1::FAILURE_KIND_BAD_RESULT, *missing);
  }
  const std::string& metric = problem.objective().metric();
  const auto found = verdict.metrics().find(metric);
  if (found == verdict.metrics().end()) return std::nullopt;
  if (!std::isfinite(found->second)) {
    return MakeFailure(v1::FAILURE_KIND_BAD_RESULT, "`", metric, "` is not a finite number");
  }
  const v1::Stage& stage = problem.stages(index);
  if (stage.has_threshold() && !stage.has_rubric() &&
      !Reaches(problem.objective(), found->second, stage.threshold())) {
    return MakeFailure(v1::FAILURE_KIND_BELOW_THRESHOLD, "`", metric, "` is ",
                       FormatScore(found->second), " in stage `", stage.name(),
                       "`, and must reach ", FormatScore(stage.threshold()), " to go on");
  }
  return std::nullopt;
}

void DropNonFinite(google::protobuf::Map<std::string, double>& metrics) {
  for (auto at = metrics.begin(); at != metrics.end();) {
    at = std::isfinite(at->second) ? std::next(at) : metrics.erase(at);
  }
}

}  // namespace

const v1::Model* ModelOf(const v1::Stage& stage) {
  if (stage.has_rubric()) return &stage.rubric().model();
  return stage.tournament().judge().has_model() ? &stage.tournament().judge().model() : nullptr;
}

int ScoringStage(const v1::Problem& problem) {
  int by_tests = -1;
  for (int index = problem.stages_size() - 1; index >= 0; --index) {
    const v1::Stage& stage = problem.stages(index);
    if (stage.result() == v1::RESULT_KIND_EXIT_CODE || !IsRegular(stage)) continue;
    if (!stage.has_regression()) return index;
    by_tests = std::max(by_tests, index);
  }
  return by_tests;
}

const v1::Stage& ScoringStageOf(const v1::Problem& problem) {
  const int index = ScoringStage(problem);
  return index < 0 ? v1::Stage::default_instance() : problem.stages(index);
}

int RoundStage(const v1::Problem& problem) {
  const auto found = std::ranges::find_if(problem.stages(), &v1::Stage::has_round);
  return found == problem.stages().end() ? -1 : static_cast<int>(found - problem.stages().begin());
}

int StageNamed(const v1::Problem& problem, const std::string& name) {
  const auto found = std::ranges::find(problem.stages(), name, &v1::Stage::name);
  return found == problem.stages().end() ? -1 : static_cast<int>(found - problem.stages().begin());
}

bool IsMeasured(const v1::Problem& problem) {
  return ScoringStage(problem) >= 0 && !ScoringStageOf(problem).has_regression() &&
         !ScoringStageOf(problem).has_tournament();
}

bool IsJudgedByTests(const v1::Problem& problem) {
  return problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH &&
         (ScoringStage(problem) < 0 || ScoringStageOf(problem).has_regression());
}

bool IsEnsemble(const v1::Problem& problem) {
  return problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH &&
         std::ranges::all_of(problem.stages(), [](const v1::Stage& stage) {
           return stage.has_regression() || !IsRegular(stage);
         });
}

int NextStage(const v1::Problem& problem, int after) {
  for (int index = after + 1; index < problem.stages_size(); ++index) {
    if (!problem.stages(index).holdout() && !problem.stages(index).has_round()) return index;
  }
  return -1;
}

std::optional<std::string> MissingMetric(const v1::Problem& problem, int stage,
                                         const v1::Verdict& verdict) {
  const std::string& metric = problem.objective().metric();
  const bool needed = stage == ScoringStage(problem) || problem.stages(stage).has_threshold();
  if (!needed || problem.stages(stage).has_rubric() || problem.stages(stage).has_regression() ||
      verdict.has_failure() || verdict.partial() || verdict.metrics().contains(metric))
    return std::nullopt;
  std::vector<std::string> found;
  for (const auto& [name, value] : verdict.metrics()) found.push_back("`" + name + "`");
  std::ranges::sort(found);
  return absl::StrCat(
      "stage `", problem.stages(stage).name(), "` gave no number for the objective's metric `",
      metric, "`; it gave ",
      found.empty() ? "no numbers at all (a number in quotes is text)"
                    : OneLine(absl::StrJoin(found, ", "), 1000),
      verdict.feedback().empty() ? "" : ", and said: ", HeadAndTail(verdict.feedback(), kKiB));
}

void CompleteVerdict(const v1::Problem& problem, int stage, const std::string& approach,
                     v1::Verdict& verdict) {
  const v1::Stage& settings = problem.stages(stage);
  verdict.set_stage(settings.name());
  if (settings.has_rubric()) {
    const double total = ScoreReviews(settings, verdict);
    // A total is on the objective's scale only where a rubric gives the score.
    if (ScoringStageOf(problem).has_rubric())
      (*verdict.mutable_metrics())[problem.objective().metric()] = total;
  }
  if (settings.has_regression() && stage == ScoringStage(problem)) {
    const double fixed = (*verdict.mutable_metrics())["fixed"];
    (*verdict.mutable_metrics())[problem.objective().metric()] =
        fixed + (verdict.has_failure() ? 0 : 1);
  }
  if (verdict.has_approach()) verdict.set_approach(TidyApproach(verdict.approach()));
  if (!verdict.has_failure()) {
    if (const auto failure = Objection(problem, stage, verdict,
                                       verdict.has_approach() ? verdict.approach() : approach))
      *verdict.mutable_failure() = *failure;
  }
  if (verdict.has_failure()) {
    verdict.mutable_failure()->set_stage(settings.name());
    if (verdict.failure().signature().empty()) Distil(*verdict.mutable_failure());
  }
  DropNonFinite(*verdict.mutable_metrics());
  DropNonFinite(*verdict.mutable_cases());
}

void ApplyVerdict(const v1::Problem& problem, int stage, v1::Verdict& verdict,
                  v1::Candidate& candidate) {
  CompleteVerdict(problem, stage, candidate.approach(), verdict);
  if (verdict.has_approach()) candidate.set_approach(verdict.approach());
  // The scoring stage's value of the objective stands, whatever later stages say.
  const std::string& metric = problem.objective().metric();
  if (stage > ScoringStage(problem)) verdict.mutable_metrics()->erase(metric);
  if (const v1::Rubric& rubric = problem.stages(stage).rubric(); rubric.has_share()) {
    double& total = (*verdict.mutable_metrics())[metric];
    total = std::lerp((*candidate.mutable_metrics())[metric], total, rubric.share());
  }
  for (const auto& [name, value] : verdict.metrics()) (*candidate.mutable_metrics())[name] = value;
  if (!verdict.cases().empty()) *candidate.mutable_cases() = verdict.cases();
  if (verdict.equivalence_key().size() > kMaxNameBytes)
    verdict.set_equivalence_key(HashOf(verdict.equivalence_key()));
  if (!verdict.equivalence_key().empty()) candidate.set_equivalence_key(verdict.equivalence_key());
  if (!verdict.feedback().empty()) {
    const absl::string_view joint = candidate.feedback().empty() ? "" : "\n";
    candidate.set_feedback(HeadAndTail(
        absl::StrCat(candidate.feedback(), joint, verdict.feedback()), kMaxFeedbackBytes));
  }

  if (verdict.has_failure()) {
    candidate.set_status(v1::CANDIDATE_STATUS_FAILED);
    *candidate.mutable_failure() = verdict.failure();
  } else if (verdict.partial()) {
    candidate.set_status(v1::CANDIDATE_STATUS_PARTIAL);
  }
}

void MarkPassed(const v1::Problem& problem, v1::Candidate& candidate) {
  candidate.set_status(v1::CANDIDATE_STATUS_PASSED);
  candidate.set_score(
      ScoringStage(problem) < 0 ? 1 : candidate.metrics().at(problem.objective().metric()));
}

std::optional<int> AuditStageDue(const v1::Problem& problem, const v1::Candidate& candidate) {
  for (int i = 0; i < problem.stages_size(); ++i) {
    const v1::Stage& stage = problem.stages(i);
    if ((stage.holdout() || std::ranges::count(candidate.skipped_stages(), stage.name()) > 0) &&
        std::ranges::count(candidate.audit().passed_stages(), stage.name()) == 0)
      return i;
  }
  return std::nullopt;
}

v1::Standing StandingOf(const v1::Candidate& candidate) {
  v1::Standing standing;
  standing.set_status(candidate.status());
  if (candidate.has_score()) standing.set_score(candidate.score());
  return standing;
}

void ImposeVeto(int64_t decision_id, bool descendants, v1::Candidate& candidate) {
  if (!candidate.has_veto()) {
    *candidate.mutable_veto()->mutable_before() = StandingOf(candidate);
    candidate.mutable_veto()->set_gained(candidate.gained());
  }
  candidate.mutable_veto()->set_decision_id(decision_id);
  candidate.mutable_veto()->set_descendants(descendants || candidate.veto().descendants());
  candidate.clear_score();
  candidate.clear_gained();
  candidate.clear_pinned();
  if (!candidate.has_failure() && candidate.duplicate_of() == 0)
    candidate.set_status(v1::CANDIDATE_STATUS_VETOED);
}

v1::Candidate WithoutVeto(v1::Candidate candidate) {
  if (!candidate.has_veto()) return candidate;
  const v1::Veto& veto = candidate.veto();
  candidate.set_status(veto.before().status());
  if (veto.before().has_score()) candidate.set_score(veto.before().score());
  candidate.set_gained(veto.gained());
  candidate.clear_veto();
  return candidate;
}

bool IsLiftableGate(v1::FailureKind kind) {
  return kind == v1::FAILURE_KIND_OUTSIDE_BLOCK || kind == v1::FAILURE_KIND_PROTECTED_PATH ||
         kind == v1::FAILURE_KIND_TOO_LARGE;
}

bool IsWhole(const v1::Candidate& candidate) {
  const v1::FailureKind kind = candidate.failure().kind();
  return !ComesFromAnswer(kind) || (IsLiftableGate(kind) && candidate.size_bytes() > 0 &&
                                    candidate.size_bytes() <= kMaxCandidateBytes);
}

bool IsWaived(const v1::Candidate& candidate, const std::string& gate) {
  return std::ranges::count(candidate.waivers(), gate, &v1::Waiver::gate) > 0;
}

v1::Candidate BeforeAudit(v1::Candidate candidate) {
  if (candidate.status() == v1::CANDIDATE_STATUS_VETOED && !candidate.has_veto()) {
    candidate.set_status(v1::CANDIDATE_STATUS_PASSED);
    candidate.set_score(candidate.audit().visible_score());
  }
  candidate.clear_audit();
  return candidate;
}

std::optional<std::string> Oversize(const v1::Verdict& verdict) {
  if (verdict.cases_size() > kMaxCases) return absl::StrCat("has more than ", kMaxCases, " cases");
  if (verdict.artifacts_size() > kMaxArtifacts)
    return absl::StrCat("has more than ", kMaxArtifacts, " artifacts");
  int64_t bytes = 0;
  for (const v1::Artifact& artifact : verdict.artifacts()) bytes += std::ssize(artifact.content());
  if (std::exchange(bytes, 0) > kMaxArtifactBytes)
    return "has more than " + FormatSize(kMaxArtifactBytes) + " of artifacts";
  for (const auto* numbers : {&verdict.metrics(), &verdict.cases()}) {
    for (const auto& [name, value] : *numbers) bytes += std::ssize(name) + 8;
  }
  if (bytes <= kMaxMetricsBytes) return std::nullopt;
  return "has more metrics than fit in " + FormatSize(kMaxMetricsBytes);
}

std::optional<v1::Failure> SizeFailure(const v1::Problem& problem, int64_t size_bytes) {
  const int64_t own_cap = problem.candidate().max_size_bytes();
  const int64_t cap = own_cap > 0 ? own_cap : kMaxCandidateBytes;
  if (size_bytes <= cap) return std::nullopt;
  return MakeFailure(v1::FAILURE_KIND_TOO_LARGE, "it has ", size_bytes, " bytes, and the limit is ",
                     cap, own_cap > 0 ? " (candidate.max_size)" : "");
}

}  // namespace coppice

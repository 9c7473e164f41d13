#include "server/calls/reports.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/failure.h"
#include "base/limits.h"
#include "base/problem/bundle.h"
#include "base/problem/cascade.h"
#include "base/problem/checker.h"
#include "base/problem/rubric.h"
#include "base/signals/secrets.h"
#include "base/signals/signal.h"
#include "base/text.h"
#include "server/calls/submission.h"
#include "server/memory/change.h"

namespace coppice {
namespace {

constexpr int kMaxQuotations = 16;
constexpr int kMaxRuledOut = 10;

void MaskAndCut(std::string& text, size_t max_bytes) {
  MaskSecrets(text);
  text = HeadAndTail(text, max_bytes);
}

bool Has(const google::protobuf::RepeatedField<int64_t>& ids, int64_t id) {
  return std::find(ids.begin(), ids.end(), id) != ids.end();
}

absl::Status CheckProposal(const v1::Expansion& expansion, const v1::Proposal& proposal) {
  RETURN_IF_ERROR(Require(!proposal.has_failure() || ComesFromAnswer(proposal.failure().kind()),
                          "proposal.failure.kind is not one for an answer"));
  for (const int64_t id : proposal.borrowed_ids()) {
    RETURN_IF_ERROR(Require(Has(expansion.inspiration_ids(), id), "proposal.borrowed_ids names ",
                            id, ", which is no inspiration of the brief"));
  }
  const auto& embedding = proposal.embedding();
  RETURN_IF_ERROR(Require(embedding.size() <= kMaxEmbeddingLength &&
                              std::all_of(embedding.begin(), embedding.end(),
                                          [](float value) { return std::isfinite(value); }),
                          "proposal.embedding takes at most ", kMaxEmbeddingLength,
                          " finite numbers"));
  int quotations = 0;
  for (const v1::PromptMessage& message : proposal.transcript().prompt()) {
    for (const v1::PromptSegment& segment : message.segments()) {
      const int64_t id = segment.candidate_id();
      RETURN_IF_ERROR(Require(
          id == 0 || ((Has(expansion.parent_ids(), id) || Has(expansion.inspiration_ids(), id)) &&
                      ++quotations <= kMaxQuotations),
          "proposal.transcript quotes a candidate that is not in the brief, or quotes more than ",
          kMaxQuotations, " times"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Entry> PrepareProposal(Plans& plans, storage::Reader& reader,
                                      const stored::Lease& lease, const v1::Proposal& proposal) {
  const v1::Expansion& expansion = lease.task().expansion();
  RETURN_IF_ERROR(Require(IsGeneration(lease.task()), "the lease does not ask for a proposal"));
  RETURN_IF_ERROR(CheckProposal(expansion, proposal));
  std::optional<std::string> parent;
  if (!expansion.parent_ids().empty())
    parent = reader.GetContent(lease.problem_id(), expansion.parent_ids(0));
  Entry entry = Screen(plans.Get(reader, lease.problem_id(), lease.revision())->problem, parent,
                       proposal, BlobsOf(reader));
  *entry.candidate.mutable_parent_ids() = expansion.parent_ids();
  if (entry.candidate.approach().empty() && parent && !expansion.detour() &&
      expansion.operator_() != v1::OPERATOR_DRAFT)
    entry.candidate.set_approach(
        reader.GetCandidate(lease.problem_id(), expansion.parent_ids(0)).approach());
  for (const int64_t id : proposal.borrowed_ids()) {
    if (!Has(entry.candidate.parent_ids(), id)) entry.candidate.add_parent_ids(id);
  }
  return entry;
}

// Of a judge's verdict, only the review counts.
absl::StatusOr<Finding> PrepareReview(const v1::Rubric& rubric,
                                      const v1::ReportResultRequest& request) {
  RETURN_IF_ERROR(
      Require(request.verdict().reviews_size() == 1, "a rubric stage takes one review"));
  Finding finding;
  *finding.verdict.mutable_duration() = request.verdict().duration();
  v1::Review& review = *finding.verdict.add_reviews() = request.verdict().reviews(0);
  const absl::Status checked = CheckReview(rubric, review);
  RETURN_IF_ERROR(Require(checked.ok(), "verdict.reviews: ", checked.message()));
  *review.mutable_usage() = request.usage();
  MaskAndCut(*review.mutable_reply(), 16 * kKiB);
  for (v1::FieldRating& rating : *review.mutable_ratings())
    MaskAndCut(*rating.mutable_comment(), kKiB);
  return finding;
}

absl::StatusOr<std::vector<storage::PackedArtifact>> TakeArtifacts(v1::Verdict& verdict) {
  std::vector<storage::PackedArtifact> packed;
  for (v1::Artifact& artifact : *verdict.mutable_artifacts()) {
    RETURN_IF_ERROR(Require(IsArtifactName(artifact.name()),
                            "an artifact's name needs 1 to 200 bytes, with no `/`"));
    artifact.set_size_bytes(std::ssize(artifact.content()));
    storage::Packed content = storage::Pack(artifact.content());
    artifact.clear_content();
    packed.push_back({artifact, std::move(content)});
  }
  verdict.clear_artifacts();
  return packed;
}

absl::StatusOr<Finding> PrepareVerdict(v1::Verdict verdict) {
  if (verdict.has_failure()) {
    v1::Failure& failure = *verdict.mutable_failure();
    if (failure.kind() == v1::FAILURE_KIND_UNSPECIFIED) failure.set_kind(v1::FAILURE_KIND_INVALID);
    RETURN_IF_ERROR(
        Require(ComesFromStage(failure.kind()), "verdict.failure.kind is not one for a stage"));
    failure.set_message(HeadAndTail(failure.message(), kMaxMessageBytes));
  }
  if (const auto excess = Oversize(verdict))
    return Error(v1::ERROR_REASON_TOO_LARGE, "the verdict ", *excess);
  verdict.clear_reviews();
  MaskAndCut(*verdict.mutable_blocked(), kKiB);
  auto& ruled_out = *verdict.mutable_ruled_out();
  if (ruled_out.size() > kMaxRuledOut)
    ruled_out.DeleteSubrange(kMaxRuledOut, ruled_out.size() - kMaxRuledOut);
  for (std::string& hypothesis : ruled_out) MaskAndCut(hypothesis, kKiB);
  verdict.set_feedback(HeadAndTail(verdict.feedback(), kMaxFeedbackBytes));
  v1::Logs& logs = *verdict.mutable_logs();
  logs.set_out(HeadAndTail(logs.out(), kMaxLogBytes / 2));
  logs.set_err(HeadAndTail(logs.err(), kMaxLogBytes / 2));
  Distil(verdict);
  Finding finding = {.logs = storage::Pack(logs.SerializeAsString())};
  verdict.clear_logs();
  ASSIGN_OR_RETURN(finding.artifacts, TakeArtifacts(verdict));
  finding.verdict = std::move(verdict);
  return finding;
}

absl::StatusOr<Finding> PrepareFinding(Plans& plans, storage::Reader& reader,
                                       const stored::Lease& lease,
                                       const v1::ReportResultRequest& request) {
  RETURN_IF_ERROR(Require(IsForStage(lease.task()) && !lease.task().has_placement(),
                          "the lease does not ask for a verdict"));
  const auto plan = plans.Get(reader, lease.problem_id(), lease.revision());
  const v1::Stage& stage = plan->problem.stages(lease.task().stage());
  ASSIGN_OR_RETURN(Finding finding, stage.has_rubric() ? PrepareReview(stage.rubric(), request)
                                                       : PrepareVerdict(request.verdict()));
  if (lease.task().kind() != v1::TASK_KIND_BASELINE) finding.verdict.clear_baseline();
  if (lease.task().repair())
    finding.change =
        ChangeOf(reader, lease.problem_id(), lease.task().candidate_id(), kMaxInspirationBytes);
  return finding;
}

absl::StatusOr<Judgement> PrepareAdvice(const stored::Lease& lease, const std::string& text) {
  const v1::TaskKind kind = lease.task().kind();
  RETURN_IF_ERROR(Require(kind == v1::TASK_KIND_ADVICE || kind == v1::TASK_KIND_META_REVIEW,
                          "the lease does not ask for advice"));
  Judgement judgement;
  std::string& advice = *judgement.trial.mutable_advice() =
      std::string(absl::StripAsciiWhitespace(text));
  RETURN_IF_ERROR(Require(!advice.empty(), "advice is empty"));
  MaskAndCut(advice, kMaxLessonBytes);
  return judgement;
}

absl::StatusOr<Judgement> PrepareChoice(const stored::Lease& lease, const v1::Choice& choice) {
  const v1::Trial& asked = lease.task().trial();
  RETURN_IF_ERROR(
      Require(asked.kind() == v1::TASK_KIND_COMPARE, "the lease does not ask for a choice"));
  RETURN_IF_ERROR(Require(Has(asked.candidate_ids(), choice.candidate_id()),
                          "the choice must be one of #",
                          OneLine(absl::StrJoin(asked.candidate_ids(), ", #"), 500)));
  Judgement judgement = {.transcript = storage::Pack(choice.transcript().SerializeAsString())};
  judgement.trial.set_chosen_id(choice.candidate_id());
  MaskAndCut(*judgement.trial.mutable_reason() = choice.reason(), 2 * kKiB);
  MaskAndCut(*judgement.trial.mutable_criticism() = OneLine(choice.criticism(), kKiB),
             kMaxCriticismBytes);
  return judgement;
}

absl::Status CheckUsage(const v1::Usage& usage) {
  const auto plausible = [](auto amount) {
    return amount >= 0 && static_cast<double>(amount) <= 1e12;
  };
  return Require(plausible(usage.input_tokens()) && plausible(usage.output_tokens()) &&
                     plausible(usage.cost_usd()) && plausible(usage.cached_tokens()) &&
                     plausible(usage.reasoning_tokens()),
                 "usage is out of range");
}

}  // namespace

absl::StatusOr<Report> PrepareReport(Plans& plans, storage::Reader& reader, const Caller& caller,
                                     const v1::ReportResultRequest& request) {
  RETURN_IF_ERROR(CheckUsage(request.usage()));
  Report report = {.usage = request.usage(), .maybe_billed = request.maybe_billed()};
  ASSIGN_OR_RETURN(const stored::Lease lease, FindLease(reader, request.lease_token()));
  RETURN_IF_ERROR(caller.RequireLease(lease));
  if (request.has_proposal()) {
    ASSIGN_OR_RETURN(report.result, PrepareProposal(plans, reader, lease, request.proposal()));
  } else if (request.has_verdict()) {
    ASSIGN_OR_RETURN(report.result, PrepareFinding(plans, reader, lease, request));
  } else if (request.has_advice()) {
    ASSIGN_OR_RETURN(report.result, PrepareAdvice(lease, request.advice()));
  } else if (request.has_choice()) {
    ASSIGN_OR_RETURN(report.result, PrepareChoice(lease, request.choice()));
  } else if (request.has_excused()) {
    RETURN_IF_ERROR(Require(lease.task().kind() == v1::TASK_KIND_NARROW,
                            "the lease does not ask for tests to excuse"));
    report.result = request.excused();
  } else {
    RETURN_IF_ERROR(Require(request.has_fault(), "the report holds no result"));
    MaskAndCut(*report.result.emplace<v1::Fault>(request.fault()).mutable_message(),
               kMaxMessageBytes);
  }
  return report;
}

}  // namespace coppice

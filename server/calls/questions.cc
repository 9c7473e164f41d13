#include "server/calls/questions.h"

#include "base/limits.h"
#include "base/problem/cascade.h"
#include "base/problem/verification.h"
#include "base/signals/signal.h"
#include "base/text.h"
#include "server/search/baselines.h"
#include "server/search/rounds.h"

namespace coppice {
namespace {

constexpr int kLessonsCondensed = 40;

// Without what earlier matches added, which would tell one judge how another voted.
std::string FeedbackForJudges(const v1::Candidate& candidate) {
  std::string feedback = candidate.feedback().substr(0, candidate.feedback().find(kLostMatch));
  for (const v1::Waiver& waiver : candidate.waivers()) {
    if (waiver.has_failure())
      absl::StrAppend(&feedback, "\nIt failed `", waiver.gate(),
                      "`: ", Headline(waiver.failure().signal()));
  }
  return feedback;
}

}  // namespace

google::protobuf::RepeatedPtrField<v1::Document> ContextOf(storage::Reader& reader,
                                                           const Plan& plan,
                                                           const stored::Lease& lease) {
  google::protobuf::RepeatedPtrField<v1::Document> context(plan.context.begin(),
                                                           plan.context.end());
  if (RoundStage(plan.problem) < 0) return context;
  if (auto results = RoundResults(reader, reader.GetProgress(lease.problem_id()), plan.problem))
    context.Add(*std::move(results));
  return context;
}

void FillVerification(storage::Reader& reader, const Plan& plan, const stored::Lease& lease,
                      v1::Verification& verification) {
  const stored::Task& task = lease.task();
  const v1::Stage& stage = plan.problem.stages(task.stage());
  verification =
      VerificationFor(plan.problem, task.stage(), plan.context,
                      plan.problem.stages_size() > 1
                          ? reader.GetArtifacts(lease.problem_id(), ArtifactOwner(task), true)
                          : std::vector<v1::Artifact>());
  verification.set_candidate_id(task.candidate_id());
  verification.set_content(reader.GetContent(lease.problem_id(), task.candidate_id()));
  if (stage.has_regression() && task.kind() != v1::TASK_KIND_BASELINE)
    *verification.mutable_baseline() =
        LatestBaseline(reader, lease.problem_id(), stage.name()).baseline();
}

// A judge is told no score, so that it gives an opinion of its own.
void FillComparison(storage::Reader& reader, const Plan& plan, const stored::Lease& lease,
                    v1::Comparison& comparison) {
  const v1::Problem& problem = plan.problem;
  const stored::Task& task = lease.task();
  comparison.set_statement(problem.statement());
  *comparison.mutable_rules() = problem.prompt().rules();
  *comparison.mutable_context() = ContextOf(reader, plan, lease);
  comparison.set_kind(problem.candidate().kind());
  comparison.set_suffix(problem.candidate().suffix());
  *comparison.mutable_judge() = task.judge();
  comparison.set_turns(task.trial().turns());
  if (task.judge().steps() > 0) *comparison.mutable_workshop() = WorkshopFor(problem);
  const int64_t room = kMaxComparedBytes / task.trial().candidate_ids_size();
  for (const int64_t id : task.trial().candidate_ids()) {
    const v1::Candidate candidate = reader.GetCandidate(lease.problem_id(), id);
    v1::Candidate& shown = *comparison.add_candidates();
    shown.set_id(id);
    shown.set_size_bytes(candidate.size_bytes());
    shown.set_content(HeadAndTail(reader.GetContent(lease.problem_id(), id), room));
    shown.set_feedback(
        HeadAndTail(FeedbackForJudges(candidate), std::min(room / 4, kMaxComparedFeedbackBytes)));
  }
}

void FillNarrowing(storage::Reader& reader, const Plan& plan, const stored::Lease& lease,
                   v1::Narrowing& narrowing) {
  narrowing.set_statement(plan.problem.statement());
  *narrowing.mutable_model() = lease.task().judge().model();
  const v1::Verdict found =
      LatestBaseline(reader, lease.problem_id(), plan.problem.stages(lease.task().stage()).name());
  int64_t room = kMaxTestNamesBytes;
  for (const std::string& test : found.baseline().passing()) {
    if ((room -= std::ssize(test) + 1) >= 0) narrowing.add_tests(test);
  }
}

void FillMetaReview(const v1::Problem& problem, const stored::Task& task,
                    v1::Condensation& review) {
  review.set_statement(problem.statement());
  *review.mutable_model() = task.judge().model();
  *review.mutable_criticisms() = task.criticisms();
}

void FillCondensation(storage::Reader& reader, const Plan& plan, v1::Condensation& task) {
  task.set_statement(plan.problem.statement());
  *task.mutable_model() = plan.problem.memory().advice().model();
  for (v1::Lesson& lesson : plan.recaller->Recall(reader, {}, kLessonsCondensed, kCondensedBytes))
    *task.add_lessons() = std::move(lesson);
}

}  // namespace coppice

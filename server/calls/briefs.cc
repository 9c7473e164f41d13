#include "server/calls/briefs.h"

#include <algorithm>

#include "base/limits.h"
#include "base/problem/approach.h"
#include "base/problem/cascade.h"
#include "base/problem/verification.h"
#include "base/signals/signal.h"
#include "base/text.h"
#include "server/calls/questions.h"

namespace coppice {
namespace {

constexpr int kFailureLineBytes = 200;

v1::Candidate Visible(storage::Reader& reader, int64_t problem, int64_t id) {
  return BeforeAudit(reader.GetCandidate(problem, id));
}

// With content, and with no more else than keeps a brief within its size.
v1::Candidate ForIdeas(storage::Reader& reader, int64_t problem, int64_t id) {
  v1::Candidate other = Visible(reader, problem, id);
  other.clear_feedback();
  other.clear_cases();
  if (other.ByteSizeLong() > 16 * kKiB) other.clear_metrics();
  other.set_content(reader.GetContent(problem, id));
  return other;
}

v1::Candidate InShort(v1::Candidate candidate) {
  candidate.clear_feedback();
  candidate.clear_cases();
  candidate.clear_metrics();
  if (!candidate.has_failure()) return candidate;
  v1::Failure& failure = *candidate.mutable_failure();
  failure.set_message(OneLine(Headline(failure.signal()), kFailureLineBytes));
  failure.clear_signal();
  return candidate;
}

void AddKin(storage::Reader& reader, int64_t problem, v1::Brief& brief) {
  const v1::Candidate& parent = brief.parents(0);
  for (const v1::Candidate* last = &parent;
       brief.ancestors_size() < brief.prompt().ancestors() && !last->parent_ids().empty();)
    last = &(*brief.add_ancestors() = InShort(Visible(reader, problem, last->parent_ids(0))));
  std::reverse(brief.mutable_ancestors()->pointer_begin(),
               brief.mutable_ancestors()->pointer_end());

  v1::ListCandidatesRequest children;
  children.set_parent_id(parent.id());
  children.set_order(v1::CANDIDATE_ORDER_NEWEST);
  reader.VisitCandidates(problem, children, 0, [&](v1::Candidate child) {
    if (brief.siblings_size() == brief.prompt().siblings()) return false;
    *brief.add_siblings() = InShort(BeforeAudit(std::move(child)));
    return true;
  });
  std::reverse(brief.mutable_siblings()->pointer_begin(), brief.mutable_siblings()->pointer_end());
}

// A fresh sample is told what is forbidden, and no more.
void AddApproaches(storage::Reader& reader, int64_t id, const v1::Problem& problem, bool fresh,
                   v1::Brief& brief) {
  for (const std::string& label : problem.approaches().banned()) {
    v1::Approach& banned = *brief.add_approaches();
    banned.set_name(label);
    banned.set_state(v1::APPROACH_STATE_BANNED);
  }
  for (const stored::Approach& closed : reader.BestApproaches(id, false)) {
    if (closed.approach().state() != v1::APPROACH_STATE_BANNED)
      *brief.add_approaches() = closed.approach();
  }
  for (const stored::Approach& open :
       reader.BestApproaches(id, true, fresh ? 0 : kOpenApproachesShown))
    *brief.add_approaches() = open.approach();
}

// By the parent's failure and those of its kin, and by the words of its results or else of the
// task.
void AddLessons(storage::Reader& reader, const Plan& plan, bool fresh, v1::Brief& brief) {
  const v1::Problem& problem = plan.problem;
  if (brief.generator().has_mutate()) return;
  Cue cue = {.pinned_only = fresh};
  for (const auto* kin : {&brief.parents(), &brief.siblings(), &brief.ancestors()}) {
    for (const v1::Candidate& each : *kin) {
      if (each.has_failure()) cue.signatures.push_back(each.failure().signature());
    }
  }
  if (!brief.parents().empty()) {
    const v1::Candidate& parent = brief.parents(0);
    cue.text = absl::StrCat(Headline(parent.failure().signal()), " ", parent.approach(), " ",
                            parent.idea(), " ", Head(parent.feedback(), kKiB), " ");
  }
  absl::StrAppend(&cue.text, Head(brief.statement(), kKiB));
  cue.suits = [&](const v1::Lesson& lesson) {
    // The brief has its own list of this problem's approaches.
    if (lesson.kind() == v1::LESSON_KIND_RULED_OUT)
      return lesson.approaches().empty() || lesson.example().problem() != problem.name();
    if (lesson.kind() != v1::LESSON_KIND_WORKED) return true;
    const auto forbids = [&](const v1::Approach& approach) {
      return approach.state() != v1::APPROACH_STATE_OPEN &&
             ApproachKey(approach.name()) == ApproachKey(lesson.approaches(0));
    };
    return !brief.detour() && !lesson.approaches().empty() &&
           std::ranges::none_of(brief.approaches(), forbids);
  };
  for (v1::Lesson& lesson :
       plan.recaller->Recall(reader, cue, problem.memory().recall(), kRecallBytes))
    *brief.add_lessons() = std::move(lesson);
}

void AddParents(storage::Reader& reader, int64_t id, const v1::Expansion& expansion,
                v1::Brief& brief) {
  if (expansion.parent_ids().empty()) return;
  (*brief.add_parents() = Visible(reader, id, expansion.parent_ids(0)))
      .set_content(reader.GetContent(id, expansion.parent_ids(0)));
  if (!expansion.fresh()) AddKin(reader, id, brief);
  if (expansion.parent_ids_size() == 1) return;
  const v1::Candidate& donor = *brief.add_parents() = ForIdeas(reader, id, expansion.parent_ids(1));
  if (!donor.parent_ids().empty() &&
      Visible(reader, id, donor.parent_ids(0)).size_bytes() <= kMaxInspirationBytes)
    brief.set_second_parent_base(reader.GetContent(id, donor.parent_ids(0)));
}

// All but the operator and the inspirations.
v1::Brief CommonBrief(storage::Reader& reader, const Plan& plan, const stored::Lease& lease,
                      const v1::Expansion& expansion) {
  const v1::Problem& problem = plan.problem;
  v1::Brief brief;
  brief.set_statement(problem.statement());
  brief.set_kind(problem.candidate().kind());
  brief.set_suffix(problem.candidate().suffix());
  brief.set_max_size_bytes(problem.candidate().max_size_bytes());
  if (!ScoringStageOf(problem).has_regression()) *brief.mutable_objective() = problem.objective();
  if (problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH)
    *brief.mutable_workshop() = WorkshopFor(problem);
  *brief.mutable_context() = ContextOf(reader, plan, lease);
  for (const v1::Generator& generator : problem.generators()) {
    if (generator.name() == expansion.generator()) *brief.mutable_generator() = generator;
  }
  brief.set_detour(expansion.detour());
  brief.set_approaches_wanted(problem.approaches().distinct());
  *brief.mutable_prompt() = problem.prompt();
  if (problem.search().proximity().has_embeddings())
    *brief.mutable_embedder() = problem.search().proximity().embeddings();

  AddApproaches(reader, lease.problem_id(), problem, expansion.fresh(), brief);
  AddParents(reader, lease.problem_id(), expansion, brief);
  AddLessons(reader, plan, expansion.fresh(), brief);
  return brief;
}

void FillBrief(Moment& moment, const Plan& plan, const stored::Lease& lease, v1::Brief& brief) {
  const v1::Expansion& expansion = lease.task().expansion();
  v1::Expansion common = expansion;
  common.clear_operator_();
  common.clear_reason();
  common.clear_inspiration_ids();
  const std::string key =
      absl::StrCat(lease.problem_id(), " ", lease.revision(), " ", common.SerializeAsString());
  if (!moment.briefs.contains(key))
    moment.briefs.emplace(key, CommonBrief(moment.reader, plan, lease, common));
  brief = moment.briefs.at(key);
  brief.set_operator_(expansion.operator_());
  for (const int64_t other : expansion.inspiration_ids())
    *brief.add_inspirations() = ForIdeas(moment.reader, lease.problem_id(), other);
}

}  // namespace

v1::Lease DescribeLease(Plans& plans, Moment& moment, const stored::Lease& lease) {
  storage::Reader& reader = moment.reader;
  const stored::Task& task = lease.task();
  const auto plan = plans.Get(reader, lease.problem_id(), lease.revision());
  v1::Lease described;
  described.set_token(TokenOf(lease));
  described.set_problem(plan->problem.name());
  described.set_task_id(task.id());
  described.set_seed(lease.seed());
  described.set_kind(task.kind());
  described.set_bundle_key(plan->AccessOf(task).key);
  if (lease.has_allowance()) *described.mutable_allowance() = lease.allowance();
  *described.mutable_ttl() = lease.ttl();
  if (lease.has_deadline()) *described.mutable_deadline() = lease.deadline();
  if (IsGeneration(task)) {
    FillBrief(moment, *plan, lease, *described.mutable_brief());
  } else if (task.trial().kind() == v1::TASK_KIND_COMPARE) {
    FillComparison(reader, *plan, lease, *described.mutable_comparison());
  } else if (IsForStage(task)) {
    FillVerification(reader, *plan, lease, *described.mutable_verification());
  } else if (task.kind() == v1::TASK_KIND_NARROW) {
    FillNarrowing(reader, *plan, lease, *described.mutable_narrowing());
  } else if (task.kind() == v1::TASK_KIND_META_REVIEW) {
    FillMetaReview(plan->problem, task, *described.mutable_condensation());
  } else {
    FillCondensation(reader, *plan, *described.mutable_condensation());
  }
  return described;
}

absl::Status WithAccess(Backend& backend, const Caller& caller, const std::string& token,
                        absl::FunctionRef<absl::Status(const Access&)> use) {
  return backend.database.Read([&](storage::Reader& reader) -> absl::Status {
    ASSIGN_OR_RETURN(const stored::Lease lease, FindLease(reader, token));
    RETURN_IF_ERROR(caller.RequireLease(lease));
    if (lease.state() != stored::LEASE_STATE_LIVE)
      return Error(v1::ERROR_REASON_NOT_LEASED, "the lease has ended");
    return use(
        backend.plans.Get(reader, lease.problem_id(), lease.revision())->AccessOf(lease.task()));
  });
}

}  // namespace coppice

#include "server/rpc/briefs.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace coppice {
namespace {

constexpr int kFailureLineBytes = 200;

// With content, and with no more else than keeps a brief within its size.
v1::Candidate ForIdeas(storage::Reader& reader, int64_t problem, int64_t id) {
  v1::Candidate other = reader.GetCandidate(problem, id);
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
  if (candidate.has_failure())
    candidate.mutable_failure()->set_message(
        HeadAndTail(candidate.failure().message(), kFailureLineBytes));
  return candidate;
}

void AddKin(storage::Reader& reader, int64_t problem, v1::Brief& brief) {
  const v1::Candidate& parent = brief.parents(0);
  for (const v1::Candidate* last = &parent;
       brief.ancestors_size() < brief.prompt().ancestors() && !last->parent_ids().empty();)
    last = &(*brief.add_ancestors() = InShort(reader.GetCandidate(problem, last->parent_ids(0))));
  std::reverse(brief.mutable_ancestors()->pointer_begin(),
               brief.mutable_ancestors()->pointer_end());

  v1::ListCandidatesRequest children;
  children.set_parent_id(parent.id());
  children.set_order(v1::CANDIDATE_ORDER_NEWEST);
  reader.VisitCandidates(problem, children, 0, [&](v1::Candidate child) {
    if (brief.siblings_size() == brief.prompt().siblings()) return false;
    *brief.add_siblings() = InShort(std::move(child));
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

void FillBrief(storage::Reader& reader, const Plan& plan, const stored::Lease& lease,
               v1::Brief& brief) {
  const v1::Problem& problem = plan.problem;
  const v1::Expansion& expansion = lease.task().expansion();
  brief.set_statement(problem.statement());
  brief.set_kind(problem.candidate().kind());
  brief.set_suffix(problem.candidate().suffix());
  brief.set_max_size_bytes(problem.candidate().max_size_bytes());
  *brief.mutable_objective() = problem.objective();
  brief.mutable_context()->Assign(plan.context.begin(), plan.context.end());
  for (const v1::Generator& generator : problem.generators()) {
    if (generator.name() == expansion.generator()) *brief.mutable_generator() = generator;
  }
  brief.set_operator_(expansion.operator_());
  brief.set_detour(expansion.detour());
  brief.set_approaches_wanted(problem.approaches().distinct());
  *brief.mutable_prompt() = problem.prompt();
  if (problem.search().proximity().has_embeddings())
    *brief.mutable_embedder() = problem.search().proximity().embeddings();

  const int64_t id = lease.problem_id();
  AddApproaches(reader, id, problem, expansion.fresh(), brief);
  for (const int64_t other : expansion.inspiration_ids())
    *brief.add_inspirations() = ForIdeas(reader, id, other);
  if (expansion.parent_ids().empty()) return;
  (*brief.add_parents() = reader.GetCandidate(id, expansion.parent_ids(0)))
      .set_content(reader.GetContent(id, expansion.parent_ids(0)));
  if (!expansion.fresh()) AddKin(reader, id, brief);
  if (expansion.parent_ids_size() == 1) return;
  const v1::Candidate& donor = *brief.add_parents() = ForIdeas(reader, id, expansion.parent_ids(1));
  if (!donor.parent_ids().empty() &&
      reader.GetCandidate(id, donor.parent_ids(0)).size_bytes() <= kMaxInspirationBytes)
    brief.set_second_parent_base(reader.GetContent(id, donor.parent_ids(0)));
}

}  // namespace

absl::StatusOr<v1::Lease> DescribeLease(Backend& backend, const stored::Lease& lease) {
  v1::Lease described;
  described.set_token(TokenOf(lease));
  described.set_task_id(lease.task().id());
  described.set_seed(lease.seed());
  *described.mutable_ttl() = lease.ttl();
  if (lease.has_deadline()) *described.mutable_deadline() = lease.deadline();
  RETURN_IF_ERROR(backend.database.Read([&](storage::Reader& reader) {
    const auto plan = backend.plans.Get(reader, lease.problem_id(), lease.revision());
    described.set_problem(plan->problem.name());
    described.set_bundle_key(plan->AccessOf(lease.task()).key);
    if (lease.task().role() == v1::ROLE_GENERATE) {
      FillBrief(reader, *plan, lease, *described.mutable_brief());
      return absl::OkStatus();
    }
    v1::Verification& verification = *described.mutable_verification();
    verification.set_candidate_id(lease.task().candidate_id());
    verification.set_content(reader.GetContent(lease.problem_id(), lease.task().candidate_id()));
    verification.set_suffix(plan->problem.candidate().suffix());
    *verification.mutable_stage() = plan->problem.stages(lease.task().stage());
    *verification.mutable_objective() = plan->problem.objective();
    return absl::OkStatus();
  }));
  return described;
}

absl::Status WithAccess(Backend& backend, const std::string& token,
                        absl::FunctionRef<absl::Status(const Access&)> use) {
  return backend.database.Read([&](storage::Reader& reader) -> absl::Status {
    ASSIGN_OR_RETURN(const stored::Lease lease, FindLease(reader, token));
    if (lease.state() != stored::LEASE_STATE_LIVE)
      return Error(v1::ERROR_REASON_NOT_LEASED, "the lease has ended");
    return use(
        backend.plans.Get(reader, lease.problem_id(), lease.revision())->AccessOf(lease.task()));
  });
}

}  // namespace coppice

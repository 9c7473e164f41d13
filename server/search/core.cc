#include "server/search/core.h"

#include <algorithm>

#include "base/errors.h"
#include "base/times.h"
#include "base/units.h"

namespace coppice {

Core::Core(storage::Journal& journal, absl::Time now)
    : world_{journal, {}, now},
      last_lease_id_(journal.LastLeaseId()),
      sweeping_(journal.HasDiscarded()) {
  for (const int64_t problem : journal.UnfinishedProblems()) Load(problem);
  for (stored::Lease& lease : journal.LiveLeases()) Adopt(std::move(lease));
}

// The daemon's absence is not the worker's fault: it may have been holding a result for hours. A
// person needs no daemon to work.
void Core::Adopt(stored::Lease lease) {
  if (lease.has_deadline() && !lease.task().has_manual())
    *lease.mutable_deadline() =
        ToProto(std::max(FromProto(lease.deadline()), now() + FromProto(lease.ttl())));
  Load(lease.problem_id()).Adopt(lease);
  leases_.Add(lease, now());
}

void Core::Advance(absl::Time now) {
  world_.now = now;
  for (auto& [id, loaded] : loaded_) loaded.search->Review();
}

void Core::Expire() {
  for (const stored::Lease& lease : leases_.Expired(now())) {
    const std::string worker = absl::StrCat("worker `", lease.worker_name(), "` ");
    if (lease.has_deadline() && FromProto(lease.deadline()) <= now()) {
      End(lease, {Lapse::Kind::kPastDeadline, worker + "gave no result within the timeout", true});
    } else {
      End(lease, {Lapse::Kind::kLost,
                  worker + "was silent for " + FormatSpan(FromProto(lease.ttl())), true});
    }
  }
  world_.roster.ForgetSilent(now());
}

void Core::Flush(bool closing) {
  if (sweeping_) sweeping_ = journal().Sweep();
  for (auto& [id, loaded] : loaded_) loaded.search->Flush(closing);
  std::erase_if(loaded_, [](const auto& entry) {
    const Search& search = *entry.second.search;
    return search.IsFinished() &&
           search.live_leases(v1::ROLE_GENERATE) + search.live_leases(v1::ROLE_VERIFY) == 0;
  });
}

absl::Time Core::NextWake() {
  if (sweeping_) return now();
  absl::Time wake = std::min(leases_.next_check(), world_.roster.next_check());
  for (auto& [id, loaded] : loaded_) wake = std::min(wake, loaded.search->NextWake());
  return wake;
}

absl::StatusOr<v1::SubmitProblemResponse> Core::Submit(Submission submission) {
  if (const auto known = journal().FindProgress(submission.problem.name())) {
    return Load(known->problem_id()).Revise(std::move(submission));
  }
  Search& search = Load(Search::Create(world_, submission).problem_id());
  search.Begin(std::move(submission.seeds));
  v1::SubmitProblemResponse response;
  response.set_created(true);
  *response.mutable_summary() = search.Summarize();
  return response;
}

absl::StatusOr<Search*> Core::Find(const std::string& problem) {
  ASSIGN_OR_RETURN(const stored::Progress progress, journal().RequireProgress(problem));
  return &Load(progress.problem_id());
}

absl::StatusOr<v1::Summary> Core::Import(storage::Reader& source,
                                         const stored::Progress& progress) {
  const std::string& name = progress.summary().name();
  if (journal().FindProgress(name))
    return Error(v1::ERROR_REASON_WRONG_STATE, "there is a problem named `", name, "` already");
  const int64_t problem = journal().CopyProblem(source, progress.problem_id(), last_lease_id_);
  last_lease_id_ = std::max(last_lease_id_, journal().LastLeaseId());
  for (stored::Lease& lease : journal().LiveLeases()) {
    if (lease.problem_id() == problem) Adopt(std::move(lease));
  }
  return Load(problem).Summarize();
}

absl::Status Core::Delete(const std::string& problem) {
  ASSIGN_OR_RETURN(const stored::Progress progress, journal().RequireProgress(problem));
  const int64_t id = progress.problem_id();
  if (loaded_.contains(id) && Load(id).IsRunning())
    return Error(v1::ERROR_REASON_WRONG_STATE, "`", problem,
                 "` is running; pause or cancel it first");
  for (const stored::Lease& lease : leases_.Of(id)) End(lease, {});
  loaded_.erase(id);
  journal().DiscardProblem(progress);
  sweeping_ = true;

  v1::Event event;
  event.set_problem(problem);
  *event.mutable_create_time() = ToProto(now());
  event.mutable_problem_deleted();
  journal().AddEvent(0, event);
  return absl::OkStatus();
}

absl::Status Core::Register(const v1::RegisterWorkerRequest& request, const std::string& bearer) {
  const std::string& name = request.worker().name();
  const std::vector<stored::Lease> held = leases_.HeldBy(name);
  const Worker* known = world_.roster.Named(name);
  const auto is_anothers = [&](const stored::Lease& lease) {
    return lease.bearer() != bearer && !lease.task().has_manual();
  };
  if (!bearer.empty() &&
      ((known != nullptr && known->bearer != bearer) || std::ranges::any_of(held, is_anothers)))
    return Error(v1::ERROR_REASON_FORBIDDEN, "a worker with another token has the name `", name,
                 "`; it is free once that one has been silent for its lease's ttl");
  for (const stored::Lease& lease : held) {
    if (lease.worker_instance() == request.worker().instance() || lease.task().has_manual())
      continue;
    End(lease, {Lapse::Kind::kLost,
                absl::StrCat("worker `", lease.worker_name(), "` was restarted"), true});
  }
  world_.roster.Add(request, bearer, now());
  return absl::OkStatus();
}

v1::GetDemandResponse Core::Demand(const v1::Offer& offer) {
  int64_t generating = 0;
  for (auto& [id, loaded] : loaded_) generating += loaded.search->live_leases(v1::ROLE_GENERATE);
  v1::GetDemandResponse demand;
  for (auto& [id, loaded] : loaded_) loaded.search->AddDemand(offer, generating, demand);
  demand.set_wanted_slots(demand.waiting() + demand.leased());
  demand.set_attached_slots(world_.roster.SlotsWith(offer));
  return demand;
}

void Core::Deregister(const v1::WorkerId& id) {
  for (const stored::Lease& lease : leases_.HeldBy(id.name())) {
    if (lease.worker_instance() == id.instance() && !lease.task().has_manual()) End(lease, {});
  }
  if (FindWorker(id, now()).ok()) world_.roster.Remove(id.name());
}

absl::StatusOr<const Worker*> Core::FindWorker(const v1::WorkerId& id, absl::Time busy_until) {
  return world_.roster.Find(id, busy_until);
}

std::optional<stored::Lease> Core::Regrant(const v1::AcquireTaskRequest& request) {
  const stored::Lease* granted =
      leases_.RenewByRequest(request.worker(), request.request_id(), now());
  return granted == nullptr ? std::nullopt : std::optional(*granted);
}

absl::StatusOr<std::optional<stored::Lease>> Core::Acquire(const v1::AcquireTaskRequest& request,
                                                           const std::string& secret) {
  ASSIGN_OR_RETURN(const Worker* worker, FindWorker(request.worker(), now()));
  if (auto granted = Regrant(request)) return granted;
  stored::Lease lease;
  lease.set_id(last_lease_id_ + 1);
  for (Loaded* loaded : InFairOrder(worker->offer.role())) {
    if (!loaded->search->Grant(*worker, lease)) continue;
    loaded->last_served[worker->offer.role()] = lease.id();
    lease.set_worker_name(request.worker().name());
    lease.set_worker_instance(request.worker().instance());
    lease.set_request_id(request.request_id());
    lease.set_bearer(worker->bearer);
    *lease.mutable_ttl() = ToProto(worker->ttl);
    Issue(secret, lease);
    return lease;
  }
  return std::nullopt;
}

absl::StatusOr<stored::Lease> Core::Take(const v1::TakeTaskRequest& request,
                                         const std::string& secret) {
  ASSIGN_OR_RETURN(Search * search, Find(request.problem()));
  stored::Lease lease;
  lease.set_id(last_lease_id_ + 1);
  ASSIGN_OR_RETURN(
      const int64_t holder,
      search->Take(request.id(),
                   request.has_term() ? std::optional(FromProto(request.term())) : std::nullopt,
                   lease));
  if (holder != 0) {
    lease = journal().FindLease(holder).value();
    if (lease.worker_name() == request.who()) return lease;
    return Error(v1::ERROR_REASON_WRONG_STATE, "task ", request.id(), " is held by ",
                 lease.worker_name());
  }
  lease.set_worker_name(request.who());
  lease.set_request_id(absl::StrCat(lease.id()));
  Issue(secret, lease);
  return lease;
}

void Core::Issue(const std::string& secret, stored::Lease& lease) {
  last_lease_id_ = lease.id();
  lease.set_secret(secret);
  lease.set_state(stored::LEASE_STATE_LIVE);
  journal().PutLease(lease);
  leases_.Add(lease, now());
}

v1::HeartbeatResponse Core::Heartbeat(const v1::HeartbeatRequest& request) {
  v1::HeartbeatResponse response;
  response.set_register_again(ReasonOf(FindWorker(request.worker(), now()).status()) ==
                              v1::ERROR_REASON_WORKER_NOT_REGISTERED);
  for (const std::string& token : request.lease_tokens()) {
    const stored::Lease* lease = leases_.RenewByToken(token, now());
    if (lease == nullptr || !Load(lease->problem_id()).Wants(*lease))
      response.add_unwanted_tokens(token);
  }
  return response;
}

absl::StatusOr<int64_t> Core::Record(const std::string& token, Report report) {
  const stored::Lease* live = leases_.RenewByToken(token, now());
  ASSIGN_OR_RETURN(stored::Lease lease, live != nullptr ? *live : FindLease(journal(), token));
  if (lease.state() == stored::LEASE_STATE_REPORTED) return lease.candidate_id();
  Load(lease.problem_id()).Record(lease, std::move(report));
  lease.set_state(stored::LEASE_STATE_REPORTED);
  journal().PutLease(lease);
  leases_.Remove(lease.id());
  return lease.candidate_id();
}

absl::Status Core::Release(const v1::ReleaseTaskRequest& request) {
  ASSIGN_OR_RETURN(const stored::Lease lease, FindLease(journal(), request.lease_token()));
  if (lease.state() == stored::LEASE_STATE_LIVE)
    End(lease, {.maybe_billed = request.maybe_billed()});
  return absl::OkStatus();
}

Search& Core::Load(int64_t problem) {
  if (const auto found = loaded_.find(problem); found != loaded_.end())
    return *found->second.search;
  auto search = std::make_unique<Search>(world_, journal().GetProgress(problem));
  return *(loaded_[problem].search = std::move(search));
}

// The problem that holds the fewest workers goes first, so long tasks do not crowd out short ones.
std::vector<Core::Loaded*> Core::InFairOrder(v1::Role role) {
  std::vector<Loaded*> order;
  for (auto& [id, loaded] : loaded_) {
    if (loaded.search->IsRunning()) order.push_back(&loaded);
  }
  std::ranges::stable_sort(order, {}, [&](Loaded* loaded) {
    return std::pair(loaded->search->live_leases(role), loaded->last_served[role]);
  });
  return order;
}

void Core::End(stored::Lease lease, const Lapse& lapse) {
  Load(lease.problem_id()).End(lease, lapse);
  lease.set_state(stored::LEASE_STATE_LAPSED);
  journal().PutLease(lease);
  leases_.Remove(lease.id());
}

}  // namespace coppice

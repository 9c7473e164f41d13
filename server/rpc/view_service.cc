#include <map>
#include <set>

#include "base/times.h"
#include "coppice/v1/view_service.grpc.pb.h"
#include "server/calls/page.h"
#include "server/rpc/services.h"
#include "server/search/tasks.h"
#include "server/views/atlas.h"

namespace coppice {
namespace {

using grpc::ServerContext;
using grpc::Status;

void CountQueues(storage::Reader& reader, const Caller& caller, int64_t problem_id,
                 const std::set<std::pair<int64_t, int64_t>>& leased,
                 v1::ListWorkersResponse& response) {
  const std::vector<stored::Task> tasks = reader.OpenTasks(problem_id);
  if (tasks.empty()) return;
  const v1::Problem problem =
      reader.GetProblem(problem_id, reader.GetProgress(problem_id).revision());
  if (!caller.Reaches(problem.memory().namespace_())) return;
  std::map<std::pair<v1::Role, bool>, v1::TaskQueue> queues;
  for (const stored::Task& task : tasks) {
    v1::TaskQueue& queue = queues[{NeedsOf(problem, task).role, task.has_manual()}];
    leased.contains({problem_id, task.id()}) ? queue.set_leased(queue.leased() + 1)
                                             : queue.set_waiting(queue.waiting() + 1);
  }
  for (auto& [kind, queue] : queues) {
    queue.set_problem(problem.name());
    queue.set_role(kind.first);
    queue.set_manual(kind.second);
    *response.add_queues() = std::move(queue);
  }
}

class ViewService final : public v1::ViewService::Service {
 public:
  explicit ViewService(Backend& backend) : backend_(backend) {}

#define COPPICE_UNARY(Name, right)                                                           \
  Status Name(ServerContext* context, const v1::Name##Request* request,                      \
              v1::Name##Response* response) override {                                       \
    return Serve(backend_, *context, right,                                                  \
                 [&](const Caller& caller) { return Answer(caller, *request, *response); }); \
  }
  COPPICE_UNARY(GetDaemon, Right::kRead)
  COPPICE_UNARY(GetCursor, Right::kRead)
  COPPICE_UNARY(ListNodes, Right::kRead)
  COPPICE_UNARY(GetFunnel, Right::kRead)
  COPPICE_UNARY(ListWorkers, Right::kRead)
  COPPICE_UNARY(GetDemand, Right::kAsk)
#undef COPPICE_UNARY

 private:
  absl::Status Answer(const Caller& caller, const v1::GetDaemonRequest& /*request*/,
                      v1::GetDaemonResponse& response) {
    response.set_version(COPPICE_VERSION);
    response.set_read_only(backend_.engine == nullptr || !caller.Require(Right::kChange).ok());
    *response.mutable_start_time() = ToProto(start_);
    if (caller.token() != nullptr) *response.mutable_token() = caller.token()->token;
    if (backend_.engine != nullptr) {
      response.set_storage_error(MessageOf(backend_.engine->Health()));
      const Engine::Effort effort = backend_.engine->effort();
      response.set_commits(effort.commits);
      *response.mutable_commit_time() = ToProto(effort.time);
    }
    return absl::OkStatus();
  }

  absl::Status Answer(const Caller& caller, const v1::GetCursorRequest& request,
                      v1::GetCursorResponse& response) {
    return backend_.database.Read([&](storage::Reader& reader) -> absl::Status {
      if (request.problem().empty()) {
        response.set_cursor(reader.Cursor());
        return absl::OkStatus();
      }
      RETURN_IF_ERROR(caller.RequireProblem(reader, request.problem()));
      ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
      response.set_cursor(reader.Cursor(progress.problem_id()));
      return absl::OkStatus();
    });
  }

  template <typename Request, typename Response>
  absl::Status Answer(const Caller& caller, const Request& request, Response& response) {
    return backend_.database.Read([&](storage::Reader& reader) {
      RETURN_IF_ERROR(caller.RequireProblem(reader, request.problem()));
      return atlas_.Answer(reader, request, response);
    });
  }

  absl::Status Answer(const Caller& caller, const v1::ListWorkersRequest& request,
                      v1::ListWorkersResponse& response) {
    ASSIGN_OR_RETURN(const int most, PageSize(request.page_size()));
    if (backend_.engine != nullptr) {
      // A daemon that cannot write has forgotten its workers.
      absl::Status read = ReadRoster(caller, request.page_token(), most, response);
      if (!read.ok() && ReasonOf(read) != v1::ERROR_REASON_STORAGE_FAILED) return read;
    }
    return ReadLeases(caller, request.page_token().empty(), response);
  }

  absl::Status Answer(const Caller& caller, const v1::GetDemandRequest& request,
                      v1::GetDemandResponse& response) {
    v1::Offer offer = request.offer();
    RETURN_IF_ERROR(backend_.Writable());
    RETURN_IF_ERROR(
        Require(offer.role() != v1::ROLE_UNSPECIFIED && offer.ByteSizeLong() <= 64 * kKiB,
                "offer needs a role, and at most 64 KiB"));
    RETURN_IF_ERROR(caller.Confine(offer));
    OfferBuiltins(offer);
    return backend_.engine->Call([&](Core& core) {
      response = core.Demand(offer);
      return absl::OkStatus();
    });
  }

  // A page's token is the last name on it.
  absl::Status ReadRoster(const Caller& caller, const std::string& after_name, int most,
                          v1::ListWorkersResponse& response) {
    return backend_.engine->Call([&](Core& core) {
      size_t bytes = 0;
      core.roster().Visit(after_name, [&](const std::string& name, const Worker& worker) {
        const auto& spaces = worker.offer.namespaces();
        if (!spaces.empty() &&
            std::ranges::none_of(spaces, std::bind_front(&Caller::Reaches, &caller)))
          return true;
        if (response.workers_size() == most || bytes > kMaxPageBytes) {
          response.set_next_page_token(response.workers().rbegin()->name());
          return false;
        }
        v1::AttachedWorker& attached = *response.add_workers();
        attached.set_name(name);
        *attached.mutable_offer() = worker.offer;
        if (caller.IsLimited()) {
          attached.mutable_offer()->clear_problems();
          attached.mutable_offer()->clear_namespaces();
        }
        attached.set_slots(worker.slots);
        bytes += worker.pool.size();
        return true;
      });
      return absl::OkStatus();
    });
  }

  absl::Status ReadLeases(const Caller& caller, bool with_queues,
                          v1::ListWorkersResponse& response) {
    return backend_.database.Read([&](storage::Reader& reader) {
      std::map<std::string, int> held;
      std::set<std::pair<int64_t, int64_t>> leased;
      for (const stored::Lease& lease : reader.LiveLeases()) {
        if (!lease.task().has_manual()) ++held[lease.worker_name()];
        leased.emplace(lease.problem_id(), lease.task().id());
      }
      for (v1::AttachedWorker& worker : *response.mutable_workers())
        worker.set_busy(held[worker.name()]);
      if (with_queues) {
        for (const int64_t problem : reader.UnfinishedProblems())
          CountQueues(reader, caller, problem, leased, response);
      }
      return absl::OkStatus();
    });
  }

  Backend& backend_;
  const absl::Time start_ = Now();
  Atlas atlas_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeViewService(Backend& backend) {
  return std::make_unique<ViewService>(backend);
}

}  // namespace coppice

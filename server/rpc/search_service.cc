#include <atomic>
#include <deque>

#include "absl/cleanup/cleanup.h"
#include "base/problem/checker.h"
#include "base/text.h"
#include "coppice/v1/search_service.grpc.pb.h"
#include "server/calls/blobs.h"
#include "server/calls/feed.h"
#include "server/calls/mutations.h"
#include "server/calls/queries.h"
#include "server/rpc/services.h"

namespace coppice {
namespace {

using grpc::ServerContext;
using grpc::Status;

constexpr int kMaxStreams = 256;
constexpr int kMaxStreamedCandidates = 10'000;
// How many streamed candidates may share a commit.
constexpr size_t kCandidatesInFlight = 64;

// Owners are few and their calls may block, so each call has a thread.
class SearchService final : public v1::SearchService::Service {
 public:
  explicit SearchService(Backend& backend) : backend_(backend) {}

#define COPPICE_UNARY(Name, Handler)                                    \
  Status Name(ServerContext* context, const v1::Name##Request* request, \
              v1::Name##Response* response) override {                  \
    return Handler(*context, *request, *response);                      \
  }
  COPPICE_UNARY(GetProblem, Query)
  COPPICE_UNARY(ListProblems, Query)
  COPPICE_UNARY(GetSummary, Query)
  COPPICE_UNARY(PauseProblem, Mutate)
  COPPICE_UNARY(ResumeProblem, Mutate)
  COPPICE_UNARY(CancelProblem, Mutate)
  COPPICE_UNARY(RaiseBudget, Mutate)
  COPPICE_UNARY(SubmitCandidate, Mutate)
  COPPICE_UNARY(GetCandidate, Query)
  COPPICE_UNARY(ListCandidates, Query)
  COPPICE_UNARY(GetLineage, Query)
  COPPICE_UNARY(ListPopulations, Query)
  COPPICE_UNARY(ListMembers, Query)
  COPPICE_UNARY(ListApproaches, Query)
  COPPICE_UNARY(ListLessons, Query)
  COPPICE_UNARY(AddLesson, Mutate)
  COPPICE_UNARY(UpdateLesson, Mutate)
  COPPICE_UNARY(GetSignalQuality, Query)
  COPPICE_UNARY(RequestSelection, Mutate)
  COPPICE_UNARY(GetSelection, Query)
  COPPICE_UNARY(ListSelections, Query)
  COPPICE_UNARY(ListTrials, Query)
  COPPICE_UNARY(ListDecisions, Query)
  COPPICE_UNARY(ListTasks, Query)
  COPPICE_UNARY(Decide, Mutate)
  COPPICE_UNARY(TakeTask, Mutate)
  COPPICE_UNARY(FindMissingBlobs, Query)
#undef COPPICE_UNARY

  Status SubmitProblem(ServerContext* context, const v1::SubmitProblemRequest* request,
                       v1::SubmitProblemResponse* response) override {
    return Serve(backend_, *context, Right::kChange, [&](const Caller& caller) -> absl::Status {
      ASSIGN_OR_RETURN(*response, mutations::Start(backend_, caller, *request).get());
      return absl::OkStatus();
    });
  }

  Status SubmitCandidates(ServerContext* context,
                          grpc::ServerReader<v1::SubmitCandidatesRequest>* stream,
                          v1::SubmitCandidatesResponse* response) override {
    return Serve(backend_, *context, Right::kChange,
                 [&](const Caller& caller) { return SubmitEach(caller, *stream, *response); });
  }

  Status StreamEvents(ServerContext* context, const v1::StreamEventsRequest* request,
                      grpc::ServerWriter<v1::StreamEventsResponse>* stream) override {
    return Stream(
        *context, *request, *stream,
        [](storage::Reader&, int64_t, v1::Event event, v1::StreamEventsResponse& response) {
          *response.mutable_event() = std::move(event);
          return true;
        });
  }

  Status StreamCandidates(ServerContext* context, const v1::StreamCandidatesRequest* request,
                          grpc::ServerWriter<v1::StreamCandidatesResponse>* stream) override {
    return Stream(*context, *request, *stream,
                  [&](storage::Reader& reader, int64_t problem, const v1::Event& event,
                      v1::StreamCandidatesResponse& response) {
                    const int64_t id = event.candidate_audited().audit().has_failure()
                                           ? event.candidate_audited().candidate_id()
                                           : std::max(event.candidate_settled().candidate_id(),
                                                      event.candidate_amended().candidate_id());
                    if (id == 0) return false;
                    *response.mutable_candidate() = reader.GetCandidate(problem, id);
                    if (request->include_content())
                      response.mutable_candidate()->set_content(reader.GetContent(problem, id));
                    response.set_cursor(event.cursor());
                    return true;
                  });
  }

  Status UploadBlob(ServerContext* context, grpc::ServerReader<v1::UploadBlobRequest>* stream,
                    v1::UploadBlobResponse* response) override {
    return Serve(backend_, *context, Right::kChange, [&](const Caller&) {
      RETURN_IF_ERROR(backend_.Writable());
      BlobUpload upload(*backend_.engine);
      std::optional<std::string> hash;
      for (v1::UploadBlobRequest request; stream->Read(&request);) {
        if (!hash) hash = request.hash();
        RETURN_IF_ERROR(upload.Add(request.data()));
      }
      response->set_size_bytes(upload.size());
      return upload.Finish(hash.value_or(""));
    });
  }

  Status DownloadBlob(ServerContext* context, const v1::DownloadBlobRequest* request,
                      grpc::ServerWriter<v1::DownloadBlobResponse>* stream) override {
    return Serve(backend_, *context, Right::kRead, [&](const Caller&) {
      return SendBlob(backend_.database, request->hash(), *stream);
    });
  }

 private:
  template <typename Request, typename Response>
  Status Query(ServerContext& context, const Request& request, Response& response) {
    return Serve(backend_, context, Right::kRead, [&](const Caller& caller) {
      return backend_.database.Read([&](storage::Reader& reader) {
        if constexpr (requires { request.problem(); })
          RETURN_IF_ERROR(caller.RequireProblem(reader, request.problem()));
        if constexpr (std::is_same_v<Request, v1::ListProblemsRequest>) {
          return queries::Answer(reader, caller, request, response);
        } else {
          return queries::Answer(reader, request, response);
        }
      });
    });
  }

  template <typename Request, typename Response>
  Status Mutate(ServerContext& context, const Request& request, Response& response) {
    return Serve(backend_, context, Right::kChange, [&](const Caller& caller) -> absl::Status {
      ASSIGN_OR_RETURN(response, Start(caller, request).get());
      return absl::OkStatus();
    });
  }

  template <typename Request>
  auto Start(const Caller& caller, const Request& request)
      -> decltype(mutations::Start(std::declval<Backend&>(), request)) {
    absl::Status allowed = backend_.guard.Recheck(caller);
    allowed.Update(backend_.Reach(caller, request.problem()));
    if (allowed.ok()) return mutations::Start(backend_, request);
    using Answer = decltype(mutations::Start(backend_, request).get());
    return std::async(std::launch::deferred, [allowed] { return Answer(allowed); });
  }

  absl::Status SubmitEach(const Caller& caller,
                          grpc::ServerReader<v1::SubmitCandidatesRequest>& stream,
                          v1::SubmitCandidatesResponse& response) {
    std::deque<mutations::Pending<v1::SubmitCandidateResponse>> pending;
    const auto settle_down_to = [&](size_t count) {
      for (; pending.size() > count; pending.pop_front()) {
        const auto result = pending.front().get();
        auto& outcome = *response.add_outcomes();
        outcome.set_candidate_id(result.ok() ? result->candidate().id() : 0);
        outcome.set_error_reason(ReasonOf(result.status()));
        outcome.set_error_message(std::string(Head(result.status().message(), 200)));
      }
    };
    v1::SubmitCandidatesRequest request;
    int count = 0;
    while (stream.Read(&request) && ++count <= kMaxStreamedCandidates) {
      pending.push_back(Start(caller, request.candidate()));
      settle_down_to(kCandidatesInFlight);
    }
    settle_down_to(0);
    if (count <= kMaxStreamedCandidates) return absl::OkStatus();
    return Error(v1::ERROR_REASON_TOO_LARGE, "one call takes ", kMaxStreamedCandidates,
                 " candidates; those were handled");
  }

  // `convert` returns whether an event gives a message.
  template <typename Request, typename Response, typename Convert>
  Status Stream(ServerContext& context, const Request& request,
                grpc::ServerWriter<Response>& stream, const Convert& convert) {
    const auto caller = Admit(backend_, context, Right::kRead);
    if (!caller.ok()) return Conclude(context, caller.status());
    if (std::is_same_v<Request, v1::StreamCandidatesRequest> && request.problem().empty())
      return Conclude(context, Require(false, "problem is required"));
    const absl::Cleanup leave = [this] { --streams_; };
    if (++streams_ > kMaxStreams)
      return Conclude(context,
                      Error(v1::ERROR_REASON_OVERLOADED, kMaxStreams, " streams are open"));
    std::deque<Response> batch;
    Feed feed = {request.problem(), request.after_cursor(), request.follow()};
    feed.collect = [&](storage::Reader& reader, int64_t problem, v1::Event event) -> size_t {
      Response response;
      return convert(reader, problem, std::move(event), response)
                 ? batch.emplace_back(std::move(response)).ByteSizeLong()
                 : 0;
    };
    feed.send = [&] {
      while (!batch.empty() && stream.Write(batch.front())) batch.pop_front();
      return batch.empty() && !context.IsCancelled();
    };
    return Conclude(context, feed.Run(backend_, *caller));
  }

  Backend& backend_;
  std::atomic<int> streams_ = 0;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeSearchService(Backend& backend) {
  return std::make_unique<SearchService>(backend);
}

}  // namespace coppice

#include "coppice/search_client.h"

#include <fcntl.h>
#include <grpcpp/channel.h>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "base/at_once.h"
#include "base/files.h"
#include "client/cpp/calls.h"
#include "coppice/v1/search_service.grpc.pb.h"
#include "coppice/v1/view_service.grpc.pb.h"

namespace coppice {
namespace {

// Long enough to rescore a large problem.
constexpr absl::Duration kTimeout = absl::Minutes(5);

}  // namespace

struct SearchClient::Stub {
  v1::SearchService::Stub calls;
  v1::ViewService::Stub views;
};

SearchClient::SearchClient(const Channel& channel)
    : channel_(channel),
      stub_(std::make_shared<Stub>(v1::SearchService::Stub(channel.grpc),
                                   v1::ViewService::Stub(channel.grpc))) {}

#define COPPICE_UNARY(Name)                                                                       \
  absl::StatusOr<v1::Name##Response> SearchClient::Send(const v1::Name##Request& request) const { \
    return WithinRate(channel_, {kTimeout}, [&](Call& call) {                                     \
      return call.Unary(stub_->calls, &v1::SearchService::Stub::Name, request);                   \
    });                                                                                           \
  }
COPPICE_UNARY(SubmitProblem)
COPPICE_UNARY(GetProblem)
COPPICE_UNARY(ListProblems)
COPPICE_UNARY(GetSummary)
COPPICE_UNARY(PauseProblem)
COPPICE_UNARY(ResumeProblem)
COPPICE_UNARY(CancelProblem)
COPPICE_UNARY(RaiseBudget)
COPPICE_UNARY(SubmitCandidate)
COPPICE_UNARY(GetCandidate)
COPPICE_UNARY(ListCandidates)
COPPICE_UNARY(GetLineage)
COPPICE_UNARY(ListPopulations)
COPPICE_UNARY(ListMembers)
COPPICE_UNARY(ListApproaches)
COPPICE_UNARY(ListLessons)
COPPICE_UNARY(AddLesson)
COPPICE_UNARY(UpdateLesson)
COPPICE_UNARY(GetSignalQuality)
COPPICE_UNARY(RequestSelection)
COPPICE_UNARY(GetSelection)
COPPICE_UNARY(ListSelections)
COPPICE_UNARY(ListTrials)
COPPICE_UNARY(ListDecisions)
COPPICE_UNARY(ListTasks)
COPPICE_UNARY(Decide)
COPPICE_UNARY(TakeTask)
COPPICE_UNARY(FindMissingBlobs)
#undef COPPICE_UNARY

#define COPPICE_VIEW(Name)                                                                        \
  absl::StatusOr<v1::Name##Response> SearchClient::Send(const v1::Name##Request& request) const { \
    return WithinRate(channel_, {kTimeout}, [&](Call& call) {                                     \
      return call.Unary(stub_->views, &v1::ViewService::Stub::Name, request);                     \
    });                                                                                           \
  }
COPPICE_VIEW(GetDaemon)
COPPICE_VIEW(GetCursor)
COPPICE_VIEW(ListNodes)
COPPICE_VIEW(GetFunnel)
COPPICE_VIEW(ListWorkers)
COPPICE_VIEW(GetDemand)
#undef COPPICE_VIEW

absl::Status SearchClient::StreamCandidates(
    const v1::StreamCandidatesRequest& request, const std::stop_token& stop,
    const std::function<void(const v1::StreamCandidatesResponse&)>& take) const {
  return WithinRate(channel_, {.stop = stop}, [&](Call& call) {
    return call.Drain(stub_->calls.StreamCandidates(call.context(), request),
                      [&](const v1::StreamCandidatesResponse& item) {
                        take(item);
                        return absl::OkStatus();
                      });
  });
}

absl::Status SearchClient::StreamEvents(const v1::StreamEventsRequest& request,
                                        const std::stop_token& stop,
                                        const std::function<void(const v1::Event&)>& take) const {
  return WithinRate(channel_, {.stop = stop}, [&](Call& call) {
    return call.Drain(stub_->calls.StreamEvents(call.context(), request),
                      [&](const v1::StreamEventsResponse& response) {
                        take(response.event());
                        return absl::OkStatus();
                      });
  });
}

absl::Status SearchClient::UploadFiles(
    const v1::Problem& problem, const std::function<fs::path(const v1::File&)>& source) const {
  v1::FindMissingBlobsRequest request;
  for (const v1::File& file : problem.files()) {
    if (file.link().empty()) request.add_hashes(file.hash());
  }
  ASSIGN_OR_RETURN(const v1::FindMissingBlobsResponse response, Send(request));
  absl::flat_hash_set<std::string> missing(response.hashes().begin(), response.hashes().end());
  std::vector<const v1::File*> files;
  for (const v1::File& file : problem.files()) {
    if (missing.erase(file.hash()) > 0) files.push_back(&file);
  }
  return ForEachAtOnce(static_cast<int>(files.size()),
                       [&](int i) { return UploadFile(*files[i], source(*files[i])); });
}

absl::Status SearchClient::DownloadFile(const v1::File& file, const fs::path& path) const {
  ASSIGN_OR_RETURN(const Fd target,
                   Open(path, O_WRONLY | O_CREAT | O_TRUNC, file.executable() ? 0777 : 0666));
  v1::DownloadBlobRequest request;
  request.set_hash(file.hash());
  return WithinRate(channel_, {}, [&](Call& call) {
    return call.Drain(
        stub_->calls.DownloadBlob(call.context(), request),
        [&](const v1::DownloadBlobResponse& chunk) { return WriteAll(target, chunk.data()); });
  });
}

absl::Status SearchClient::UploadFile(const v1::File& file, const fs::path& path) const {
  return WithinRate(channel_, {}, [&](Call& call) -> absl::Status {
    ASSIGN_OR_RETURN(const Fd source, Open(path, O_RDONLY));
    v1::UploadBlobResponse response;
    const auto stream = stub_->calls.UploadBlob(call.context(), &response);
    v1::UploadBlobRequest request;
    request.set_hash(file.hash());
    stream->Write(request);
    const absl::Status read = ReadChunks(source, [&](absl::string_view chunk) {
      request.set_data(chunk.data(), chunk.size());
      return stream->Write(request) ? absl::OkStatus() : absl::CancelledError();
    });
    stream->WritesDone();
    absl::Status sent = call.Conclude(stream->Finish());
    if (ReasonOf(sent) != v1::ERROR_REASON_HASH_MISMATCH) return sent;
    return absl::AbortedError(absl::StrCat(
        path.string(), " ", read.ok() ? "changed while it was being read" : read.message()));
  });
}

}  // namespace coppice

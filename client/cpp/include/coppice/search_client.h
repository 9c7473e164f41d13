#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "coppice/channel.h"
#include "coppice/v1/search_service.pb.h"
#include "coppice/v1/view_service.pb.h"

namespace coppice {

// The owners' services; search_service.proto and view_service.proto say what each call does. A
// daemon that cannot be reached is UNAVAILABLE at once. Safe on any thread.
class SearchClient {
 public:
  explicit SearchClient(const Channel& channel);

  absl::StatusOr<v1::SubmitProblemResponse> Send(const v1::SubmitProblemRequest& request) const;
  absl::StatusOr<v1::GetProblemResponse> Send(const v1::GetProblemRequest& request) const;
  absl::StatusOr<v1::ListProblemsResponse> Send(const v1::ListProblemsRequest& request) const;
  absl::StatusOr<v1::GetSummaryResponse> Send(const v1::GetSummaryRequest& request) const;
  absl::StatusOr<v1::PauseProblemResponse> Send(const v1::PauseProblemRequest& request) const;
  absl::StatusOr<v1::ResumeProblemResponse> Send(const v1::ResumeProblemRequest& request) const;
  absl::StatusOr<v1::CancelProblemResponse> Send(const v1::CancelProblemRequest& request) const;
  absl::StatusOr<v1::RaiseBudgetResponse> Send(const v1::RaiseBudgetRequest& request) const;
  absl::StatusOr<v1::SubmitCandidateResponse> Send(const v1::SubmitCandidateRequest& request) const;
  absl::StatusOr<v1::GetCandidateResponse> Send(const v1::GetCandidateRequest& request) const;
  absl::StatusOr<v1::ListCandidatesResponse> Send(const v1::ListCandidatesRequest& request) const;
  absl::StatusOr<v1::GetLineageResponse> Send(const v1::GetLineageRequest& request) const;
  absl::StatusOr<v1::ListPopulationsResponse> Send(const v1::ListPopulationsRequest& request) const;
  absl::StatusOr<v1::ListMembersResponse> Send(const v1::ListMembersRequest& request) const;
  absl::StatusOr<v1::ListApproachesResponse> Send(const v1::ListApproachesRequest& request) const;
  absl::StatusOr<v1::ListLessonsResponse> Send(const v1::ListLessonsRequest& request) const;
  absl::StatusOr<v1::AddLessonResponse> Send(const v1::AddLessonRequest& request) const;
  absl::StatusOr<v1::UpdateLessonResponse> Send(const v1::UpdateLessonRequest& request) const;
  absl::StatusOr<v1::GetSignalQualityResponse> Send(
      const v1::GetSignalQualityRequest& request) const;
  absl::StatusOr<v1::RequestSelectionResponse> Send(
      const v1::RequestSelectionRequest& request) const;
  absl::StatusOr<v1::GetSelectionResponse> Send(const v1::GetSelectionRequest& request) const;
  absl::StatusOr<v1::ListSelectionsResponse> Send(const v1::ListSelectionsRequest& request) const;
  absl::StatusOr<v1::ListTrialsResponse> Send(const v1::ListTrialsRequest& request) const;
  absl::StatusOr<v1::ListDecisionsResponse> Send(const v1::ListDecisionsRequest& request) const;
  absl::StatusOr<v1::ListTasksResponse> Send(const v1::ListTasksRequest& request) const;
  absl::StatusOr<v1::DecideResponse> Send(const v1::DecideRequest& request) const;
  absl::StatusOr<v1::TakeTaskResponse> Send(const v1::TakeTaskRequest& request) const;
  absl::StatusOr<v1::FindMissingBlobsResponse> Send(
      const v1::FindMissingBlobsRequest& request) const;

  absl::StatusOr<v1::GetDaemonResponse> Send(const v1::GetDaemonRequest& request) const;
  absl::StatusOr<v1::GetCursorResponse> Send(const v1::GetCursorRequest& request) const;
  absl::StatusOr<v1::ListNodesResponse> Send(const v1::ListNodesRequest& request) const;
  absl::StatusOr<v1::GetFunnelResponse> Send(const v1::GetFunnelRequest& request) const;
  absl::StatusOr<v1::ListWorkersResponse> Send(const v1::ListWorkersRequest& request) const;
  absl::StatusOr<v1::GetDemandResponse> Send(const v1::GetDemandRequest& request) const;

  // With `follow`, these two run until they are stopped, or the daemon goes. To go on, send the
  // request again with the last cursor.
  absl::Status StreamCandidates(
      const v1::StreamCandidatesRequest& request, const std::stop_token& stop,
      const std::function<void(const v1::StreamCandidatesResponse&)>& take) const;
  absl::Status StreamEvents(const v1::StreamEventsRequest& request, const std::stop_token& stop,
                            const std::function<void(const v1::Event&)>& take) const;

  // Sends the request for page after page, while `take` returns true.
  template <typename Request, typename Take>
  absl::Status ForEachPage(Request request, const Take& take) const {
    do {
      const auto page = Send(request);
      if (!page.ok() || !take(*page)) return page.status();
      request.set_page_token(page->next_page_token());
    } while (!request.page_token().empty());
    return absl::OkStatus();
  }

  // Uploads those of the problem's files that the daemon lacks. `source` says where each is.
  absl::Status UploadFiles(
      const v1::Problem& problem,
      const std::function<std::filesystem::path(const v1::File&)>& source) const;
  // Writes one of a stored problem's files to `path`.
  absl::Status DownloadFile(const v1::File& file, const std::filesystem::path& path) const;

 private:
  struct Stub;

  absl::Status UploadFile(const v1::File& file, const std::filesystem::path& path) const;

  Channel channel_;
  std::shared_ptr<Stub> stub_;
};

// A request about the problem of that name.
template <typename Request>
Request About(const std::string& problem) {
  Request request;
  request.set_problem(problem);
  return request;
}

}  // namespace coppice

#pragma once

#include "absl/status/status.h"
#include "server/access/caller.h"
#include "storage/reader.h"

// The calls that only read. Each answers from the one moment that its reader sees.
namespace coppice::queries {

using storage::Reader;

absl::Status Answer(Reader& reader, const v1::GetProblemRequest& request,
                    v1::GetProblemResponse& response);
absl::Status Answer(Reader& reader, const Caller& caller, const v1::ListProblemsRequest& request,
                    v1::ListProblemsResponse& response);
absl::Status Answer(Reader& reader, const v1::GetSummaryRequest& request,
                    v1::GetSummaryResponse& response);
absl::Status Answer(Reader& reader, const v1::GetCandidateRequest& request,
                    v1::GetCandidateResponse& response);
absl::Status Answer(Reader& reader, const v1::ListCandidatesRequest& request,
                    v1::ListCandidatesResponse& response);
absl::Status Answer(Reader& reader, const v1::GetLineageRequest& request,
                    v1::GetLineageResponse& response);
absl::Status Answer(Reader& reader, const v1::ListPopulationsRequest& request,
                    v1::ListPopulationsResponse& response);
absl::Status Answer(Reader& reader, const v1::ListMembersRequest& request,
                    v1::ListMembersResponse& response);
absl::Status Answer(Reader& reader, const v1::ListApproachesRequest& request,
                    v1::ListApproachesResponse& response);
absl::Status Answer(Reader& reader, const v1::ListLessonsRequest& request,
                    v1::ListLessonsResponse& response);
absl::Status Answer(Reader& reader, const v1::GetSignalQualityRequest& request,
                    v1::GetSignalQualityResponse& response);
absl::Status Answer(Reader& reader, const v1::GetSelectionRequest& request,
                    v1::GetSelectionResponse& response);
absl::Status Answer(Reader& reader, const v1::ListSelectionsRequest& request,
                    v1::ListSelectionsResponse& response);
absl::Status Answer(Reader& reader, const v1::ListTrialsRequest& request,
                    v1::ListTrialsResponse& response);
absl::Status Answer(Reader& reader, const v1::ListDecisionsRequest& request,
                    v1::ListDecisionsResponse& response);
absl::Status Answer(Reader& reader, const v1::ListTasksRequest& request,
                    v1::ListTasksResponse& response);
absl::Status Answer(Reader& reader, const v1::FindMissingBlobsRequest& request,
                    v1::FindMissingBlobsResponse& response);

}  // namespace coppice::queries

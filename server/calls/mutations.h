#pragma once

#include <future>

#include "server/calls/backend.h"

// The owners' calls that change something. Each takes effect once for its request id.
namespace coppice::mutations {

template <typename Response>
using Pending = std::future<absl::StatusOr<Response>>;

Pending<v1::SubmitProblemResponse> Start(Backend& backend, const Caller& caller,
                                         const v1::SubmitProblemRequest& request);
Pending<v1::PauseProblemResponse> Start(Backend& backend, const v1::PauseProblemRequest& request);
Pending<v1::ResumeProblemResponse> Start(Backend& backend, const v1::ResumeProblemRequest& request);
Pending<v1::CancelProblemResponse> Start(Backend& backend, const v1::CancelProblemRequest& request);
Pending<v1::RaiseBudgetResponse> Start(Backend& backend, const v1::RaiseBudgetRequest& request);
Pending<v1::SubmitCandidateResponse> Start(Backend& backend,
                                           const v1::SubmitCandidateRequest& request);
Pending<v1::AddLessonResponse> Start(Backend& backend, const v1::AddLessonRequest& request);
Pending<v1::UpdateLessonResponse> Start(Backend& backend, const v1::UpdateLessonRequest& request);
Pending<v1::RequestSelectionResponse> Start(Backend& backend,
                                            const v1::RequestSelectionRequest& request);

Pending<v1::DecideResponse> Start(Backend& backend, const v1::DecideRequest& request);
// Needs no request id.
Pending<v1::TakeTaskResponse> Start(Backend& backend, const v1::TakeTaskRequest& request);

}  // namespace coppice::mutations

#pragma once

#include "client/worker/models/ask.h"
#include "coppice/v1/worker_service.pb.h"

// The tasks of the judge role. Each is one call to a model, and gives a report with its result or a
// fault, and its usage. Errors are those of `Ask`.
namespace coppice {

absl::StatusOr<v1::ReportResultRequest> ReviewWithModel(const v1::Verification& task,
                                                        const Endpoint& endpoint,
                                                        const std::stop_token& stop);
absl::StatusOr<v1::ReportResultRequest> AdviseWithModel(const v1::Condensation& task,
                                                        const Endpoint& endpoint,
                                                        const std::stop_token& stop);

}  // namespace coppice

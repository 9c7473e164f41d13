#pragma once

#include "client/worker/agent/workplace.h"
#include "client/worker/models/ask.h"
#include "coppice/v1/worker_service.pb.h"

// The tasks of the judge role. Each gives a report with its result or a
// fault, and its usage. Errors are those of `Ask`.
namespace coppice {

absl::StatusOr<v1::ReportResultRequest> ReviewWithModel(const v1::Verification& task,
                                                        const CallContext& context);
absl::StatusOr<v1::ReportResultRequest> AdviseWithModel(const v1::Condensation& task,
                                                        const CallContext& context);

absl::StatusOr<v1::ReportResultRequest> NarrowWithModel(const v1::Narrowing& task,
                                                        const CallContext& context);
// One call, a debate, or an agent's work. Only the last needs the files of `place`.
absl::StatusOr<v1::ReportResultRequest> CompareWithModel(const v1::Comparison& task,
                                                         const Workplace& place);

}  // namespace coppice

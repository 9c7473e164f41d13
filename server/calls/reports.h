#pragma once

#include "server/calls/backend.h"

namespace coppice {

// Turns what a worker sent into what the core takes. It runs off the writer thread.
absl::StatusOr<Report> PrepareReport(Plans& plans, storage::Reader& reader, const Caller& caller,
                                     const v1::ReportResultRequest& request);

}  // namespace coppice

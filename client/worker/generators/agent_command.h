#pragma once

#include "client/worker/agent/workplace.h"
#include "coppice/v1/worker_service.pb.h"

namespace coppice {

// Runs a generator's command unconfined in the cell, with the prompt and the brief at hand. Sets
// the report's usage. `output` stands for `{output}`.
absl::StatusOr<ProcessOutcome> RunAgentCommand(const v1::Brief& brief,
                                               const v1::Transcript& transcript, const Cell& cell,
                                               const fs::path& output, const Workplace& place,
                                               v1::ReportResultRequest& report);
// How a command that did not succeed ended.
std::string DescribeEnd(const v1::Generator& generator, const ProcessOutcome& outcome);
absl::StatusOr<std::string> ReadLeftBehind(const fs::path& path, int64_t max_bytes);

}  // namespace coppice

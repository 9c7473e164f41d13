#pragma once

#include <stop_token>
#include <string>

#include "client/worker/models/ask.h"
#include "client/worker/sandbox/cell.h"
#include "coppice/v1/worker_service.pb.h"

// The built-in generators. Each returns a report with a proposal or a fault, and its usage. An
// error is CANCELLED when it was stopped, and otherwise a fault of this machine.
namespace coppice {

absl::StatusOr<v1::ReportResultRequest> GenerateWithModel(const v1::Brief& brief,
                                                          const Endpoint& endpoint,
                                                          const std::stop_token& stop);

// Runs the command unconfined, in a private copy of the problem's files under `scratch`.
absl::StatusOr<v1::ReportResultRequest> GenerateWithCommand(const v1::Brief& brief, int64_t seed,
                                                            const LocalBundle& bundle,
                                                            const fs::path& scratch,
                                                            const std::stop_token& stop);

// The same brief and seed give the same proposal.
v1::ReportResultRequest GenerateByMutation(const v1::Brief& brief, int64_t seed);

// Adds the embedding that the brief asks for, and its cost, to a proposal; or why there is none.
void AddEmbedding(const v1::Brief& brief, const Endpoint& endpoint, const std::stop_token& stop,
                  v1::ReportResultRequest& report);

}  // namespace coppice

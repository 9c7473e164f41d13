#pragma once

#include <stop_token>
#include <string>

#include "absl/strings/string_view.h"
#include "client/worker/agent/workplace.h"
#include "client/worker/models/ask.h"
#include "client/worker/sandbox/cell.h"
#include "coppice/v1/worker_service.pb.h"

// The built-in generators. Each returns a report with a proposal or a fault, and its usage. An
// error is CANCELLED when it was stopped, and otherwise a fault of this machine.
namespace coppice {

absl::StatusOr<v1::ReportResultRequest> GenerateWithModel(const v1::Brief& brief,
                                                          const CallContext& context);

// The same with that prompt, and with `read` to turn a whole reply into a proposal.
absl::StatusOr<v1::ReportResultRequest> AskOnce(
    const v1::Brief& brief, v1::Transcript transcript, const CallContext& context,
    absl::FunctionRef<v1::Proposal(absl::string_view)> read);

// Runs the command unconfined, in a private copy of the problem's files.
absl::StatusOr<v1::ReportResultRequest> GenerateWithCommand(const v1::Brief& brief,
                                                            const Workplace& place);

// For a problem of kind PATCH, with any of the generators.
absl::StatusOr<v1::ReportResultRequest> GeneratePatch(const v1::Brief& brief,
                                                      const Workplace& place);

// The same brief and seed give the same proposal.
v1::ReportResultRequest GenerateByMutation(const v1::Brief& brief, int64_t seed);

// Adds the embedding that the brief asks for, and its cost, to a proposal; or why there is none.
void AddEmbedding(const v1::Brief& brief, const CallContext& context,
                  v1::ReportResultRequest& report);

}  // namespace coppice

#pragma once

#include "client/worker/agent/workplace.h"
#include "client/worker/generators/agent_output.h"
#include "coppice/v1/worker_service.pb.h"

namespace coppice {

// One run of a generator's command.
struct AgentRun {
  ProcessOutcome outcome;
  AgentOutput output;

  bool Succeeded() const { return outcome.Succeeded() && output.error.empty(); }
  // How it ended, if it did not succeed.
  std::string DescribeEnd(const v1::Generator& generator) const;
  // For a run that left nothing to use.
  v1::Fault AsFault(const v1::Generator& generator) const;
  // Holds its usage. `worked`: it left something, which cannot have been free.
  v1::ReportResultRequest Report(bool worked) const;
};

// Runs a generator's command unconfined in the cell, with the prompt and the brief at hand.
// `output` stands for `{output}`.
absl::StatusOr<AgentRun> RunAgentCommand(const v1::Brief& brief, const v1::Transcript& transcript,
                                         const Cell& cell, const fs::path& output,
                                         const Workplace& place);
absl::StatusOr<std::string> ReadLeftBehind(const fs::path& path, int64_t max_bytes);

}  // namespace coppice

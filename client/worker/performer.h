#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "client/worker/bundle_cache.h"
#include "client/worker/generators/generators.h"
#include "client/worker/verifiers/stage_runner.h"

namespace coppice {

// Does the task of a lease with the built-in verifier, generator or judge that it calls for.
struct Performer {
  BundleCache bundles;
  fs::path scratch;
  Endpoint endpoint;
  Sandbox::Options sandbox_options;
  // For the verify role.
  std::unique_ptr<StageRunner> stages;

  // The report, in which a broken machine is a fault. Nothing if it was stopped first.
  std::optional<v1::ReportResultRequest> Perform(const v1::Lease& lease,
                                                 const std::stop_token& stop);
  // For agents' tools. It is tried when the first one needs it.
  absl::StatusOr<const Sandbox*> ToolSandbox();

  std::once_flag tried_sandbox;
  absl::StatusOr<Sandbox> tool_sandbox = absl::UnknownError("not tried");
};

}  // namespace coppice

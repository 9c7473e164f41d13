#pragma once

#include <stop_token>

#include "client/warm/warm_python.h"
#include "client/worker/sandbox/hardware.h"
#include "client/worker/sandbox/sandbox.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

// Puts a candidate through a stage that has a `command` or `python`. Safe on any thread.
class StageRunner {
 public:
  explicit StageRunner(Sandbox sandbox)
      : sandbox_(std::move(sandbox)), hardware_(Hardware::OwnCores(), Hardware::OwnGpus()) {}

  // Whatever the candidate does, the answer is a verdict. An error is the machinery's: CANCELLED
  // when stopped, and FAILED_PRECONDITION when no candidate could be verified until a person acts.
  absl::StatusOr<v1::Verdict> Run(const v1::Verification& task, int64_t seed,
                                  const LocalBundle& bundle, const std::stop_token& stop);

 private:
  const Sandbox sandbox_;
  Hardware hardware_;
  WarmPool warm_;
};

}  // namespace coppice

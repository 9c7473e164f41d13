#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "coppice/v1/worker_service.pb.h"
#include "server/calls/backend.h"
#include "server/calls/read_pool.h"

namespace coppice {

// A worker's long poll, or its report, which a poll may follow. It takes no thread while it waits.
// The backend must have an engine. The request and the response must last until `End`.
class LeaseCall {
 public:
  // The pool is for what must not run on the writer: lexing, packing, reading briefs.
  LeaseCall(Backend& backend, ReadPool& pool) : backend_(backend), pool_(pool) {}
  virtual ~LeaseCall() = default;

  void Acquire(const Caller& caller, const v1::AcquireTaskRequest& request,
               v1::AcquireTaskResponse& response);
  void Report(const Caller& caller, const v1::ReportResultRequest& request,
              v1::ReportResultResponse& response);
  // Ends the poll with no lease. A report is still recorded.
  void Cancel();

  // Called once, on any thread. It may destroy the call.
  virtual void End(const absl::Status& status) = 0;

 private:
  void Park(const Caller& caller, v1::AcquireTaskRequest request, Engine::Command report = {},
            size_t bytes = 0);
  void Answer(PollResult result);

  Backend& backend_;
  ReadPool& pool_;
  const int64_t poll_id_ = backend_.engine->NewPollId();
  // Adds one to the response.
  std::function<v1::Lease*()> lease_;
  bool reported_ = false;
  std::atomic<bool> cancelled_ = false;
};

// A report from within this process. UNAVAILABLE after `timeout`, when it may yet be recorded, and
// for one that gRPC would not carry.
absl::StatusOr<v1::ReportResultResponse> ReportAndWait(Backend& backend, ReadPool& pool,
                                                       const v1::ReportResultRequest& request,
                                                       absl::Duration timeout);

}  // namespace coppice

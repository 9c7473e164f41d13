#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "coppice/v1/view_service.pb.h"
#include "storage/reader.h"

namespace coppice {

// An outline of every candidate of the problems that were lately asked about. It follows the event
// log, so however many dashboards watch, each change is read once. Safe on any thread.
class Atlas {
 public:
  // The answer is of the reader's moment, or of a later one.
  absl::Status Answer(storage::Reader& reader, const v1::ListNodesRequest& request,
                      v1::ListNodesResponse& response);
  absl::Status Answer(storage::Reader& reader, const v1::GetFunnelRequest& request,
                      v1::GetFunnelResponse& response);

 private:
  class Chart;
  struct Kept {
    std::shared_ptr<Chart> chart;
    absl::Time last_use;
  };

  // Also forgets those that have gone unused.
  std::shared_ptr<Chart> ChartOf(int64_t problem);

  absl::Mutex mutex_;
  std::map<int64_t, Kept> charts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace coppice

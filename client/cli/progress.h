#pragma once

#include <string>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "coppice/v1/event.pb.h"
#include "coppice/v1/summary.pb.h"

namespace coppice {

// Shows a search on standard error: on a terminal as live lines under the notable events, elsewhere
// as plain lines. Safe on any thread.
class Progress {
 public:
  Progress();
  ~Progress();

  // Shows it if it is a new best, a fault or a warning.
  void Note(const v1::Event& event);
  void Update(const v1::Summary& summary);

 private:
  void Draw(const std::string& above) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const bool terminal_;
  absl::Mutex mutex_;
  std::string live_ ABSL_GUARDED_BY(mutex_);
  int lines_drawn_ ABSL_GUARDED_BY(mutex_) = 0;
  std::string last_fault_ ABSL_GUARDED_BY(mutex_);
  absl::Time next_plain_line_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace coppice

#pragma once

#include <condition_variable>
#include <limits>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "absl/time/time.h"
#include "client/worker/models/chat.h"

namespace coppice {

// When the next call of one model may start. Calls are spaced evenly within the model's rates. How
// many run at once is halved by a 429, and grows by one for each round of answers.
class Pace {
 public:
  struct Turn {
    int64_t cuts = 0;
    int64_t tokens = 0;
  };

  // The far future while too many are under way.
  absl::Time NextStart(const v1::Model& model) const;
  // `tokens` is a guess, which `End` corrects.
  Turn Start(const v1::Model& model, int64_t tokens, absl::Time now);
  void End(const v1::Model& model, const Turn& turn, const ChatAnswer& answer, absl::Time now);

 private:
  int running_ = 0;
  double window_ = std::numeric_limits<double>::infinity();
  // Calls that started before a cut say nothing new.
  int64_t cuts_ = 0;
  absl::Time next_by_requests_ = absl::UnixEpoch();
  absl::Time next_by_tokens_ = absl::UnixEpoch();
};

// Holds calls to their models' paces. Safe on any thread.
class Throttle {
 public:
  // Waits for its turn, and returns nothing if it is stopped first. `End` must follow.
  std::optional<Pace::Turn> Start(const std::string& url, const v1::Model& model, int64_t tokens,
                                  const std::stop_token& stop);
  void End(const std::string& url, const v1::Model& model, const Pace::Turn& turn,
           const ChatAnswer& answer);

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::pair<std::string, std::string>, Pace> paces_;
};

}  // namespace coppice

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/search/core.h"

namespace coppice {

using PollResult = absl::StatusOr<std::optional<stored::Lease>>;

struct Poll {
  int64_t id = 0;
  v1::AcquireTaskRequest request;
  std::function<void(PollResult)> done;
  // If set, it runs before the poll, in the same transaction. Its error is then the answer.
  std::function<absl::Status(Core&)> first;
};

// The long polls that wait for a task. Answers collect here until their transaction has committed.
class ParkedPolls {
 public:
  void Park(Core& core, Poll poll);
  void Refuse(const Poll& poll, const absl::Status& why) { answers_.emplace_back(poll.done, why); }
  // Answers it with no lease, if it still waits.
  void Dismiss(int64_t id);
  // Leases all that can be leased, then dismisses the polls whose wait is over.
  void Serve(Core& core);
  absl::Time NextDeadline() const;

  // Sends the collected answers, or `commit` in their place if that is an error.
  void Reply(const absl::Status& commit);
  void FailAll(const absl::Status& status);

 private:
  struct Parked {
    Poll poll;
    std::string pool;
    absl::Time deadline;
    std::string secret;
  };

  // Returns whether it answered a poll.
  bool ServePool(Core& core, const std::string& pool);
  void Answer(int64_t id, PollResult result);

  std::map<int64_t, Parked> parked_;
  // Workers of one pool can take the same tasks, so if the first gets none, no other would.
  std::map<std::string, std::set<int64_t>> pools_;
  std::set<std::pair<absl::Time, int64_t>> deadlines_;
  std::map<std::string, int64_t> by_request_;
  std::vector<std::pair<std::function<void(PollResult)>, PollResult>> answers_;
};

}  // namespace coppice

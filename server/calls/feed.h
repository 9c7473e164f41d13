#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "server/calls/backend.h"

namespace coppice {

// One reader's place in the event log. It holds a cursor, and no transaction between batches.
struct Feed {
  // Empty for all.
  std::string problem;
  int64_t cursor = 0;
  bool follow = false;

  // Runs inside the read. Keeps what is to be sent of an event, and returns its size.
  std::function<size_t(storage::Reader&, int64_t problem_id, v1::Event)> collect;
  // Sends what was kept. Returns false once the reader has gone.
  std::function<bool()> send;

  // Ends when the caller may no longer read it.
  absl::Status Run(Backend& backend, const Caller& caller);
};

}  // namespace coppice

#pragma once

#include <string>

#include "base/errors.h"
#include "server/access/guard.h"
#include "server/calls/plans.h"
#include "server/engine/engine.h"
#include "storage/database.h"

namespace coppice {

// What the services stand on.
struct Backend {
  storage::Database& database;
  // Null when the server only reads.
  Engine* engine = nullptr;
  Guard guard = {database, engine == nullptr};
  Plans plans;

  absl::Status Writable() const {
    return engine != nullptr
               ? absl::OkStatus()
               : Error(v1::ERROR_REASON_READ_ONLY, "this server only reads its database");
  }

  absl::Status Reach(const Caller& caller, const std::string& problem) {
    if (!caller.IsLimited()) return absl::OkStatus();
    return database.Read(
        [&](storage::Reader& reader) { return caller.RequireProblem(reader, problem); });
  }
};

template <typename... Parts>
absl::Status Require(bool holds, const Parts&... parts) {
  return holds ? absl::OkStatus() : Error(v1::ERROR_REASON_INVALID_REQUEST, parts...);
}

}  // namespace coppice

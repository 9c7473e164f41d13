#pragma once

#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/access/caller.h"
#include "storage/database.h"

namespace coppice {

// Knows a database's tokens by their secrets. Safe on any thread.
class Guard {
 public:
  // `follows`: another process writes the database, so the tokens are read for each call.
  Guard(storage::Database& database, bool follows);

  // Call it first, and after each change of a token.
  absl::Status Reload();

  // BAD_TOKEN, unless the secret is known or the database has never had a token.
  absl::StatusOr<Caller> Identify(const std::string& secret);
  // The same for a call, which counts towards the token's rate: RATE_LIMITED beyond that.
  absl::StatusOr<Caller> Admit(const std::string& secret, Right right, absl::Time now);
  // BAD_TOKEN once the caller's token has been revoked or replaced.
  absl::Status Recheck(const Caller& caller);

  bool HasTokens();
  // Gives every right. It never leaves this process.
  const std::string& own_secret() const { return own_secret_; }

 private:
  absl::StatusOr<Caller> Find(const std::string& hash);

  storage::Database& database_;
  const bool follows_;
  const std::string own_secret_;
  const std::string own_hash_;

  // Keeps an older reading from landing after a newer one.
  absl::Mutex reloading_;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<const storage::HashedToken>> by_hash_
      ABSL_GUARDED_BY(mutex_);
  // By name: when its calls so far would have been made, at an even rate.
  absl::flat_hash_map<std::string, absl::Time> paid_until_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace coppice

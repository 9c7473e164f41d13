#include "server/access/guard.h"

#include <algorithm>

#include "base/errors.h"
#include "base/hash.h"
#include "base/secret.h"

namespace coppice {

Guard::Guard(storage::Database& database, bool follows)
    : database_(database),
      follows_(follows),
      own_secret_(NewSecret()),
      own_hash_(HashOf(own_secret_)) {}

absl::Status Guard::Reload() {
  const absl::MutexLock one_at_a_time(&reloading_);
  return database_.Read([&](storage::Reader& reader) {
    const std::vector<storage::HashedToken> tokens = reader.Tokens();
    const absl::MutexLock lock(&mutex_);
    by_hash_.clear();
    for (const storage::HashedToken& token : tokens)
      by_hash_[token.hash] = std::make_shared<storage::HashedToken>(token);
    return absl::OkStatus();
  });
}

// Only hashes are compared, so the time of an answer tells nothing of a secret.
absl::StatusOr<Caller> Guard::Identify(const std::string& secret) {
  const std::string hash = secret.empty() ? "" : HashOf(secret);
  return hash == own_hash_ ? Caller() : Find(hash);
}

absl::StatusOr<Caller> Guard::Find(const std::string& hash) {
  if (follows_) RETURN_IF_ERROR(Reload());
  const absl::ReaderMutexLock lock(&mutex_);
  if (by_hash_.empty()) return Caller();
  if (hash.empty()) return Error(v1::ERROR_REASON_BAD_TOKEN, "this daemon needs a token");
  const auto found = by_hash_.find(hash);
  if (found == by_hash_.end())
    return Error(v1::ERROR_REASON_BAD_TOKEN, "this daemon has no token with that secret");
  const v1::Token& token = found->second->token;
  if (token.has_revoke_time())
    return Error(v1::ERROR_REASON_BAD_TOKEN, "the token `", token.name(), "` has been revoked");
  return Caller(found->second);
}

absl::StatusOr<Caller> Guard::Admit(const std::string& secret, Right right, absl::Time now) {
  ASSIGN_OR_RETURN(Caller caller, Identify(secret));
  RETURN_IF_ERROR(caller.Require(right));
  const int rate = caller.token() == nullptr ? 0 : caller.token()->token.calls_per_second();
  if (rate == 0) return caller;
  const absl::MutexLock lock(&mutex_);
  absl::Time& paid_until = paid_until_[caller.name()];
  const absl::Time next = std::max(paid_until, now) + absl::Seconds(1) / rate;
  if (next > now + absl::Seconds(1))
    return Error(v1::ERROR_REASON_RATE_LIMITED, "the token `", caller.name(),
                 "` has passed its rate of ", rate, " a second");
  paid_until = next;
  return caller;
}

absl::Status Guard::Recheck(const Caller& caller) {
  return caller.token() == nullptr ? absl::OkStatus() : Find(caller.token()->hash).status();
}

bool Guard::HasTokens() {
  const absl::ReaderMutexLock lock(&mutex_);
  return !by_hash_.empty();
}

}  // namespace coppice

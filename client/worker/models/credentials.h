#pragma once

#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace coppice {

// What a cloud gives to sign in with.
struct CloudKey {
  // Google's access token, or AWS's session token.
  std::string token;
  std::string aws_key_id;
  std::string aws_secret;
  // Google's project, or AWS's region, where the credentials name one.
  std::string home;
  // The project that Google is to bill for a user's own login.
  std::string quota_project;
  absl::Time expiry = absl::InfiniteFuture();
};

// In both, an error is NOT_FOUND when this machine has no such credentials, FAILED_PRECONDITION
// when they do not work, and otherwise may pass.

// From AWS's variables, or else from the `aws` command, which knows profiles, single sign-on and
// roles.
absl::StatusOr<CloudKey> FetchAwsKey(const std::stop_token& stop);
// From the file of Application Default Credentials, or else from the `gcloud` command.
absl::StatusOr<CloudKey> FetchGoogleKey(const std::stop_token& stop);

// Keeps each cloud's key until it is about to expire. Safe on any thread.
class KeyRing {
 public:
  using Fetch = absl::StatusOr<CloudKey> (*)(const std::stop_token&);

  absl::StatusOr<CloudKey> Get(Fetch fetch, const std::stop_token& stop);
  // After a provider has refused a key that had not expired by this machine's clock.
  void Forget();

 private:
  struct Kept {
    CloudKey key;
    absl::Time renewal;
  };

  std::mutex mutex_;
  std::map<Fetch, Kept> kept_;
};

}  // namespace coppice

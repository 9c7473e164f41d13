#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/synchronization/mutex.h"
#include "client/worker/sandbox/cell.h"
#include "coppice/worker_client.h"

namespace coppice {

// Brings the files of a lease onto this machine, and keeps them there by hash. Safe on any thread.
class BundleCache {
 public:
  BundleCache(const WorkerClient& client, fs::path folder)
      : client_(client), folder_(std::move(folder)) {}

  // UNAVAILABLE while the daemon is down; NOT_LEASED once the lease has ended.
  absl::StatusOr<std::shared_ptr<const LocalBundle>> Get(const v1::Lease& lease,
                                                         const std::stop_token& stop);
  // For when a cached file may have been removed.
  void Forget(const v1::Lease& lease);

 private:
  absl::StatusOr<LocalFile> Fetch(const v1::Lease& lease, const v1::File& file,
                                  const std::stop_token& stop) const;

  const WorkerClient& client_;
  const fs::path folder_;
  // Held while fetching, so that slots do not all fetch one bundle.
  absl::Mutex fetching_;
  absl::Mutex mutex_;
  std::map<std::string, std::shared_ptr<const LocalBundle>> bundles_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace coppice

#include "client/worker/bundle_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "base/at_once.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/problem/bundle.h"

namespace coppice {
namespace {

constexpr size_t kMaxBundles = 64;

}  // namespace

absl::StatusOr<std::shared_ptr<const LocalBundle>> BundleCache::Get(const v1::Lease& lease,
                                                                    const std::stop_token& stop) {
  const auto cached = [&] {
    const absl::MutexLock lock(&mutex_);
    const auto found = bundles_.find(lease.bundle_key());
    return found == bundles_.end() ? nullptr : found->second;
  };
  if (auto bundle = cached()) return bundle;
  const absl::MutexLock fetching(&fetching_);
  if (auto bundle = cached()) return bundle;

  v1::GetBundleRequest request;
  request.set_lease_token(lease.token());
  ASSIGN_OR_RETURN(const v1::GetBundleResponse response, client_.Send(request, {.stop = stop}));
  auto bundle = std::make_shared<LocalBundle>();
  const auto& files = response.bundle().files();
  bundle->files.resize(files.size());
  RETURN_IF_ERROR(ForEachAtOnce(files.size(), [&](int i) -> absl::Status {
    ASSIGN_OR_RETURN(bundle->files[i], Fetch(lease, files[i], stop));
    return absl::OkStatus();
  }));
  for (const v1::File& file : response.bundle().private_files()) {
    ASSIGN_OR_RETURN(bundle->private_files.emplace_back(), Fetch(lease, file, stop));
  }
  const absl::MutexLock lock(&mutex_);
  if (bundles_.size() >= kMaxBundles) bundles_.clear();
  return bundles_[lease.bundle_key()] = std::move(bundle);
}

void BundleCache::Forget(const v1::Lease& lease) {
  const absl::MutexLock lock(&mutex_);
  bundles_.erase(lease.bundle_key());
}

absl::StatusOr<LocalFile> BundleCache::Fetch(const v1::Lease& lease, const v1::File& file,
                                             const std::stop_token& stop) const {
  if (!IsSafePath(file.path()) || (file.link().empty() && !IsHash(file.hash())))
    return absl::FailedPreconditionError("the bundle has a file with a bad path or hash");
  const LocalFile local = LocalFile::Of(file, folder_ / file.hash());
  if (!file.link().empty()) return local;
  // Marks it as used, if it is there.
  if (utimensat(AT_FDCWD, local.source.c_str(), nullptr, 0) == 0) return local;

  const fs::path draft = folder_ / RandomId();
  ASSIGN_OR_RETURN(const Fd target, Open(draft, O_WRONLY | O_CREAT | O_EXCL, 0555));
  const absl::Cleanup discard = [&] { unlink(draft.c_str()); };
  v1::FetchBlobRequest request;
  request.set_lease_token(lease.token());
  request.set_hash(file.hash());
  Sha256 hash;
  RETURN_IF_ERROR(
      client_.FetchBlob(request, {absl::InfiniteDuration(), stop}, [&](absl::string_view chunk) {
        hash.Add(chunk);
        return WriteAll(target, chunk);
      }));
  if (hash.Finish() != file.hash()) return absl::DataLossError(file.path() + " arrived damaged");
  if (fsync(target.get()) != 0 || rename(draft.c_str(), local.source.c_str()) != 0)
    return SystemError(local.source.string());
  return local;
}

}  // namespace coppice

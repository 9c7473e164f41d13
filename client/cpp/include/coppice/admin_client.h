#pragma once

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"
#include "coppice/channel.h"
#include "coppice/v1/admin_service.pb.h"

namespace coppice {

// admin_service.proto says what each call does. None has a time limit, and a daemon that cannot be
// reached is UNAVAILABLE at once. Safe on any thread.
class AdminClient {
 public:
  explicit AdminClient(const Channel& channel);

  absl::StatusOr<v1::CreateTokenResponse> Send(const v1::CreateTokenRequest& request) const;
  absl::StatusOr<v1::ListTokensResponse> Send(const v1::ListTokensRequest& request) const;
  absl::StatusOr<v1::RevokeTokenResponse> Send(const v1::RevokeTokenRequest& request) const;
  absl::StatusOr<v1::CheckDatabaseResponse> Send(const v1::CheckDatabaseRequest& request) const;
  absl::StatusOr<v1::DeleteProblemResponse> Send(const v1::DeleteProblemRequest& request) const;

  // The file is for its owner alone, and appears whole or not at all.
  absl::Status Backup(const v1::BackupRequest& request, const std::filesystem::path& path) const;
  absl::StatusOr<v1::ImportProblemResponse> Import(const std::filesystem::path& path) const;

 private:
  struct Stub;

  Channel channel_;
  std::shared_ptr<Stub> stub_;
};

}  // namespace coppice

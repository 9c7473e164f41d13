#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "coppice/v1/admin_service.pb.h"
#include "storage/journal.h"

// The changes of tokens, as admin_service.proto describes them.
namespace coppice {

// The request has its secret.
absl::StatusOr<v1::Token> CreateToken(storage::Journal& journal,
                                      const v1::CreateTokenRequest& request, absl::Time now);
absl::StatusOr<v1::Token> RevokeToken(storage::Journal& journal, const std::string& name,
                                      absl::Time now);

}  // namespace coppice

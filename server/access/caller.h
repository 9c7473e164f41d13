#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "coppice/v1/worker_service.pb.h"
#include "storage/reader.h"

namespace coppice {

// What a call needs. An owner's token has each right, but the last only with no namespaces.
enum class Right { kAsk, kRead, kWork, kChange, kAdminister };

// Who makes a call, and what that allows. Each refusal is FORBIDDEN.
class Caller {
 public:
  // One who needed no token, and may do anything.
  Caller() = default;
  explicit Caller(std::shared_ptr<const storage::HashedToken> token) : token_(std::move(token)) {}

  // Null for one who needed none.
  const storage::HashedToken* token() const { return token_.get(); }
  // The token's, or nothing.
  const std::string& name() const { return rights().name(); }
  bool IsLimited() const { return !rights().namespaces().empty(); }
  bool Reaches(const std::string& space) const;

  absl::Status Require(Right right) const;
  absl::Status RequireNamespace(const std::string& space) const;
  // A problem that does not exist is left for the call to report.
  absl::Status RequireProblem(storage::Reader& reader, const std::string& problem) const;
  absl::Status RequireLease(const stored::Lease& lease) const;

  // Gives an offer that names no namespace those of the token.
  absl::Status Confine(v1::Offer& offer) const;
  absl::Status RequireWork(v1::Role role) const;
  // Makes the id one that no other token can give.
  void Stamp(v1::WorkerId& id) const;

 private:
  const v1::Token& rights() const {
    return token_ == nullptr ? v1::Token::default_instance() : token_->token;
  }

  std::shared_ptr<const storage::HashedToken> token_;
};

}  // namespace coppice

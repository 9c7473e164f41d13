#include "server/access/caller.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/text.h"

namespace coppice {
namespace {

template <typename... Parts>
absl::Status Forbid(const v1::Token& token, const Parts&... parts) {
  return Error(v1::ERROR_REASON_FORBIDDEN, "the token `", token.name(), "` ", parts...);
}

v1::AccessRole RoleWith(Right right) {
  if (right == Right::kRead) return v1::ACCESS_ROLE_READER;
  return right == Right::kWork ? v1::ACCESS_ROLE_WORKER : v1::ACCESS_ROLE_OWNER;
}

}  // namespace

bool Caller::Reaches(const std::string& space) const {
  return !IsLimited() || std::ranges::count(rights().namespaces(), space) > 0;
}

absl::Status Caller::Require(Right right) const {
  if (token_ == nullptr || right == Right::kAsk) return absl::OkStatus();
  const v1::AccessRole role = rights().role();
  if (role != v1::ACCESS_ROLE_OWNER && role != RoleWith(right))
    return Forbid(rights(), "has the role ", Word(role), ", and this needs ",
                  Word(RoleWith(right)));
  return right == Right::kAdminister && IsLimited()
             ? Forbid(rights(), "is limited to namespaces, and this concerns all of them")
             : absl::OkStatus();
}

absl::Status Caller::RequireNamespace(const std::string& space) const {
  if (Reaches(space)) return absl::OkStatus();
  return Forbid(rights(), "does not reach the namespace `", OneLine(space, kMaxNameBytes),
                "`. A problem's `memory.namespace` must be one of: ",
                absl::StrJoin(rights().namespaces(), ", "));
}

absl::Status Caller::RequireProblem(storage::Reader& reader, const std::string& problem) const {
  if (!IsLimited()) return absl::OkStatus();
  const auto progress = reader.FindProgress(problem);
  return !progress || Reaches(progress->summary().namespace_())
             ? absl::OkStatus()
             : Forbid(rights(), "does not reach the namespace of `", problem, "`");
}

absl::Status Caller::RequireLease(const stored::Lease& lease) const {
  return token_ == nullptr || lease.bearer().empty() || lease.bearer() == name()
             ? absl::OkStatus()
             : Forbid(rights(), "was not granted that lease");
}

absl::Status Caller::Confine(v1::Offer& offer) const {
  for (const std::string& space : offer.namespaces()) RETURN_IF_ERROR(RequireNamespace(space));
  if (offer.namespaces().empty()) *offer.mutable_namespaces() = rights().namespaces();
  return absl::OkStatus();
}

absl::Status Caller::RequireWork(v1::Role role) const {
  return rights().work().empty() || std::ranges::count(rights().work(), role) > 0
             ? absl::OkStatus()
             : Forbid(rights(), "may not ", Word(role));
}

// No name holds a line end.
void Caller::Stamp(v1::WorkerId& id) const {
  if (token_ != nullptr) id.set_instance(absl::StrCat(name(), "\n", id.instance()));
}

}  // namespace coppice

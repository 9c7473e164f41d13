#include "server/access/tokens.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/times.h"

namespace coppice {
namespace {

constexpr size_t kMaxTokens = 1000;
constexpr int kMaxNamespaces = 100;

bool IsName(const std::string& text) {
  return !text.empty() && text.size() <= kMaxNameBytes &&
         std::ranges::none_of(text, absl::ascii_iscntrl);
}

// Empty when it is valid.
std::string FlawOf(const v1::CreateTokenRequest& request) {
  const v1::Token& token = request.token();
  const auto is_role = [](int role) { return role != 0 && v1::Role_IsValid(role); };
  if (!IsName(token.name())) return "token.name needs 1 to 200 bytes, with no control character";
  if (token.role() == v1::ACCESS_ROLE_UNSPECIFIED || !v1::AccessRole_IsValid(token.role()))
    return "token.role is required";
  if (token.namespaces_size() > kMaxNamespaces || !std::ranges::all_of(token.namespaces(), IsName))
    return "token.namespaces takes up to 100, of 1 to 200 bytes each";
  if (token.work_size() > v1::Role_MAX || !std::ranges::all_of(token.work(), is_role))
    return "token.work takes each role at most once";
  if (!token.work().empty() && token.role() != v1::ACCESS_ROLE_WORKER)
    return "token.work is only for a worker's token";
  if (token.calls_per_second() < 0) return "token.calls_per_second is negative";
  return IsSecret(request.secret()) ? "" : absl::StrCat("secret needs ", kSecretRule);
}

}  // namespace

absl::StatusOr<v1::Token> CreateToken(storage::Journal& journal,
                                      const v1::CreateTokenRequest& request, absl::Time now) {
  if (const std::string flaw = FlawOf(request); !flaw.empty())
    return Error(v1::ERROR_REASON_INVALID_REQUEST, flaw);
  storage::HashedToken made = {request.token(), HashOf(request.secret())};
  made.token.DiscardUnknownFields();
  made.token.clear_revoke_time();

  size_t others = 0;
  for (const storage::HashedToken& known : journal.Tokens()) {
    const bool same_secret = known.hash == made.hash;
    if (same_secret && (known.token.name() != made.token.name() || known.token.has_revoke_time()))
      return Error(v1::ERROR_REASON_WRONG_STATE, "that secret is the one of the ",
                   known.token.has_revoke_time() ? "revoked " : "", "token `", known.token.name(),
                   "`; draw a new one");
    if (known.token.name() != made.token.name()) {
      ++others;
      continue;
    }
    *made.token.mutable_create_time() = known.token.create_time();
    if (same_secret && made.token.SerializeAsString() == known.token.SerializeAsString())
      return known.token;
    if (!request.replace())
      return Error(v1::ERROR_REASON_WRONG_STATE, "there is a token named `", known.token.name(),
                   "` already; --replace puts this one in its place");
  }
  if (others >= kMaxTokens)
    return Error(v1::ERROR_REASON_TOO_LARGE, "a database holds ", kMaxTokens,
                 " tokens; replace one that is revoked");
  *made.token.mutable_create_time() = ToProto(now);
  journal.PutToken(made);
  return made.token;
}

absl::StatusOr<v1::Token> RevokeToken(storage::Journal& journal, const std::string& name,
                                      absl::Time now) {
  for (storage::HashedToken& known : journal.Tokens()) {
    if (known.token.name() != name) continue;
    if (!known.token.has_revoke_time()) *known.token.mutable_revoke_time() = ToProto(now);
    journal.PutToken(known);
    return known.token;
  }
  return Error(v1::ERROR_REASON_TOKEN_NOT_FOUND, "there is no token named `",
               OneLine(name, kMaxNameBytes), "`");
}

}  // namespace coppice

#include "coppice/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "absl/strings/ascii.h"
#include "base/errors.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/wire/addresses.h"
#include "base/wire/tls.h"
#include "base/wire/transport.h"

namespace coppice {
namespace {

absl::StatusOr<std::string> SecretOf(const Credentials& credentials) {
  if (!credentials.token_file.empty()) return ReadSecret(credentials.token_file);
  std::string secret(absl::StripAsciiWhitespace(credentials.token));
  if (secret.empty() || IsSecret(secret)) return secret;
  return absl::InvalidArgumentError(absl::StrCat("a token's secret has ", kSecretRule));
}

}  // namespace

Credentials Credentials::FromEnvironment() {
  return {.token = Environment("COPPICE_TOKEN"),
          .token_file = Environment("COPPICE_TOKEN_FILE"),
          .tls_ca = Environment("COPPICE_TLS_CA"),
          .tls_cert = Environment("COPPICE_TLS_CERT"),
          .tls_key = Environment("COPPICE_TLS_KEY"),
          .insecure = !IsOneOf(Environment("COPPICE_INSECURE"), {"", "0"})};
}

absl::StatusOr<Channel> Channel::Dial(const std::string& address, const Credentials& credentials) {
  SetUpTransport();
  ASSIGN_OR_RETURN(const std::string secret, SecretOf(credentials));
  ASSIGN_OR_RETURN(const Tls tls,
                   ReadTls({credentials.tls_ca, credentials.tls_cert, credentials.tls_key}));
  if (tls.authority.empty() && !tls.certificate.empty())
    return absl::InvalidArgumentError("--tls-cert needs --tls-ca");
  const bool plain = tls.authority.empty() || address.starts_with(kUnixPrefix);
  if (plain && !secret.empty() && !IsLocal(address) && !credentials.insecure)
    return absl::InvalidArgumentError("the token would travel to " + address +
                                      " in clear; give --tls-ca, or --insecure");
  return Channel{grpc::CreateCustomChannel(
                     address,
                     plain ? grpc::InsecureChannelCredentials()
                           : grpc::SslCredentials({tls.authority, tls.key, tls.certificate}),
                     ClientArguments()),
                 address, secret};
}

}  // namespace coppice

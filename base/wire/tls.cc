#include "base/wire/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <memory>

#include "absl/cleanup/cleanup.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/limits.h"

namespace coppice {

absl::StatusOr<Tls> ReadTls(const Tls& paths) {
  if (paths.certificate.empty() != paths.key.empty())
    return absl::InvalidArgumentError("give both --tls-cert and --tls-key, or neither");
  Tls contents;
  for (const auto part : {&Tls::authority, &Tls::certificate, &Tls::key}) {
    if ((paths.*part).empty()) continue;
    ASSIGN_OR_RETURN(contents.*part, ReadTextFile(paths.*part, 4 * kMiB));
  }

  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_method()),
                                                             SSL_CTX_free);
  const absl::Cleanup forget_errors = ERR_clear_error;
  // Or it would ask at the terminal.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  if (!paths.authority.empty() &&
      SSL_CTX_load_verify_locations(context.get(), paths.authority.c_str(), nullptr) != 1)
    return absl::InvalidArgumentError(paths.authority + " holds no certificate in PEM form");
  if (paths.certificate.empty()) return contents;
  if (SSL_CTX_use_certificate_chain_file(context.get(), paths.certificate.c_str()) != 1)
    return absl::InvalidArgumentError(paths.certificate +
                                      " holds no usable certificate in PEM form");
  if (SSL_CTX_use_PrivateKey_file(context.get(), paths.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1)
    return absl::InvalidArgumentError(absl::StrCat(
        paths.key, " is not the key of ", paths.certificate, " in PEM form, with no passphrase"));
  return contents;
}

}  // namespace coppice

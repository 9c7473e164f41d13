#include "client/cli/server_flags.h"

#include "absl/strings/str_cat.h"

namespace coppice {

void ServerFlags::Declare(Flags& flags) {
  flags.Group("Reaching a daemon", [&] {
    flags.Address(
        "--server", address_,
        absl::StrCat("HOST:PORT or unix:PATH. Default: $COPPICE_SERVER, or ", kDefaultAddress));
    flags.Text(
        "--token-file", "FILE", credentials_.token_file,
        "Holds a token's secret. Default: $COPPICE_TOKEN_FILE, or the secret in $COPPICE_TOKEN");
    flags.Text("--tls-ca", "FILE", credentials_.tls_ca,
               "Use TLS, and trust this authority. Default: $COPPICE_TLS_CA");
    flags.Text("--tls-cert", "FILE", credentials_.tls_cert,
               "For a daemon that asks for a certificate. Default: $COPPICE_TLS_CERT");
    flags.Text("--tls-key", "FILE", credentials_.tls_key, "Its key. Default: $COPPICE_TLS_KEY");
    flags.Switch("--insecure", credentials_.insecure,
                 "Send the token to another machine without TLS");
  });
}

std::string ServerFlags::address() const {
  if (has_address()) return address_;
  const std::string variable = Environment("COPPICE_SERVER");
  return variable.empty() ? kDefaultAddress : variable;
}

absl::StatusOr<Channel> ServerFlags::Dial() const { return Channel::Dial(address(), credentials_); }

std::vector<std::string> ServerFlags::Words() const {
  std::vector<std::string> words = {"--server=" + address()};
  for (const auto& [flag, path] : {std::pair("--token-file=", credentials_.token_file),
                                   {"--tls-ca=", credentials_.tls_ca},
                                   {"--tls-cert=", credentials_.tls_cert},
                                   {"--tls-key=", credentials_.tls_key}}) {
    if (!path.empty()) words.push_back(flag + fs::absolute(path).string());
  }
  if (credentials_.insecure) words.emplace_back("--insecure");
  return words;
}

std::vector<fs::path> ServerFlags::SecretFiles() const {
  std::vector<fs::path> files;
  for (const std::string& path : {credentials_.token_file, credentials_.tls_key}) {
    if (!path.empty()) files.push_back(RealPath(path));
  }
  return files;
}

}  // namespace coppice

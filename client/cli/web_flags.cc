#include "client/cli/web_flags.h"

#include "base/errors.h"

namespace coppice {

void WebFlags::Declare(Flags& flags, Usual usual) {
  usual_ = usual;
  flags.Port("--http", address_,
             usual == Usual::kOff
                 ? "Also serve the dashboard, the JSON API, /metrics and /healthz"
                 : "Serve the dashboard there, to all who can reach it. Default: a secret "
                   "address on this machine");
  flags.List("--http-host", "NAME,...", host_names_,
             "Further host names by which browsers and proxies reach it");
  flags.Group("Listening beyond loopback, which needs TLS and a token", [&] {
    flags.Text("--tls-cert", "FILE", exposure_.tls.certificate, "Serve TLS with this certificate");
    flags.Text("--tls-key", "FILE", exposure_.tls.key, "Its key");
    flags.Text("--tls-client-ca", "FILE", exposure_.tls.authority,
               "Take only callers with a certificate from this authority");
    flags.Switch("--insecure", exposure_.insecure, "Listen there without TLS");
    flags.Switch("--no-tokens", exposure_.no_tokens, "Listen there though no token has been made");
  });
}

void WebFlags::DeclareOff(Flags& flags) { flags.Switch("--no-http", off_, "Serve no dashboard"); }

absl::StatusOr<std::unique_ptr<WebServer>> WebFlags::Start(Daemon& daemon) const {
  if (off_ && has_address())
    return absl::InvalidArgumentError("give --http or --no-http, not both");
  if (off_ || (!has_address() && usual_ == Usual::kOff)) return nullptr;
  const WebServer::Link link = {daemon.InProcessChannel(), daemon.own_secret(),
                                std::bind_front(&Daemon::Authenticate, &daemon)};
  if (!has_address())
    return WebServer::Start({.address = "127.0.0.1:0", .host_names = host_names_, .secret = true},
                            link);
  RETURN_IF_ERROR(exposure_.Permit(address_, daemon.HasTokens()));
  return WebServer::Start({.address = address_, .host_names = host_names_, .tls = exposure_.tls},
                          link);
}

}  // namespace coppice

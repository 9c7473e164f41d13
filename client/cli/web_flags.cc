#include "client/cli/web_flags.h"

#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "base/errors.h"

namespace coppice {

void WebFlags::Declare(Flags& flags, Usual usual) {
  usual_ = usual;
  flags.Address("--http", address_,
                usual == Usual::kOff
                    ? "Also serve the dashboard, the JSON API, /metrics and /healthz"
                    : "Serve the dashboard there, to all who can reach it. Default: a secret "
                      "address on this machine");
  flags.List("--http-host", "NAME,...", host_names_,
             "Further host names by which browsers and proxies reach it");
}

void WebFlags::DeclareOff(Flags& flags) { flags.Switch("--no-http", off_, "Serve no dashboard"); }

absl::StatusOr<std::unique_ptr<WebServer>> WebFlags::Start(Daemon& daemon) const {
  if (off_ && has_address())
    return absl::InvalidArgumentError("give --http or --no-http, not both");
  if (off_ || (!has_address() && usual_ == Usual::kOff)) return nullptr;
  ASSIGN_OR_RETURN(auto web, WebServer::Start({.address = has_address() ? address_ : "127.0.0.1:0",
                                               .host_names = host_names_,
                                               .secret = !has_address()},
                                              daemon.InProcessChannel()));
  WarnUnlessLoopback(web->address());
  return web;
}

void WarnUnlessLoopback(const std::string& address) {
  if (RE2::FullMatch(address, R"((localhost|127\.[\d.]+|\[::1\]):\d+)")) return;
  spdlog::warn(
      "{} is not loopback: whoever can reach it can read every problem, and run code on the "
      "workers",
      address);
}

}  // namespace coppice

#include "server/web/web_server.h"

#include <httplib.h>
#include <re2/re2.h>

#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/limits.h"

namespace coppice {

WebServer::WebServer() : server_(std::make_unique<httplib::Server>()) {}

absl::StatusOr<std::unique_ptr<WebServer>> WebServer::Start(const std::string& address,
                                                            std::function<absl::Status()> health) {
  std::string host;
  int port = 0;
  if (!RE2::FullMatch(address, R"(\[?(.+?)\]?:(\d+))", &host, &port))
    return absl::InvalidArgumentError(address + " is not HOST:PORT");
  std::unique_ptr<WebServer> web(new WebServer());
  httplib::Server& server = *web->server_;
  // The default would let a second daemon share the port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  server.set_payload_max_length(kMiB);
  server.set_keep_alive_timeout(1);
  server.Get("/healthz",
             [health = std::move(health)](const httplib::Request&, httplib::Response& response) {
               const absl::Status status = health();
               response.status = status.ok() ? 200 : 503;
               response.set_content(status.ok() ? "ok\n" : MessageOf(status) + "\n",
                                    "text/plain; charset=utf-8");
             });

  if (port == 0) {
    port = server.bind_to_any_port(host);
  } else if (!server.bind_to_port(host, port)) {
    port = -1;
  }
  if (port < 0)
    return absl::UnavailableError("cannot listen on " + address +
                                  ": the address is in use, or is not one of this machine");
  web->address_ = absl::StrCat(address.substr(0, address.rfind(':')), ":", port);
  web->thread_ = std::thread([&server] { server.listen_after_bind(); });
  // `stop` does nothing to a server that has not begun to listen.
  while (!server.is_running()) absl::SleepFor(absl::Milliseconds(1));
  return web;
}

WebServer::~WebServer() {
  server_->stop();
  if (thread_.joinable()) thread_.join();
}

}  // namespace coppice

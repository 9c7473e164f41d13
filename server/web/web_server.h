#pragma once

#include <atomic>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/wire/tls.h"
#include "server/web/api.h"
#include "server/web/rpc_bridge.h"

namespace httplib {
class ContentReader;
class Server;
}  // namespace httplib

namespace coppice {

// The daemon's HTTP side: the dashboard, the JSON API, `/metrics` and `/healthz`. It is a client of
// the RPCs, and must be destroyed before their server.
class WebServer {
 public:
  struct Options {
    // HOST:PORT, where port 0 picks a free one.
    std::string address;
    // Further names that requests may address it by.
    std::vector<std::string> host_names;
    // Puts every route below a path that no one can guess. Who has that needs no token.
    bool secret = false;
    // Paths. With an authority, each caller needs a certificate.
    Tls tls;
  };

  struct Link {
    std::shared_ptr<grpc::Channel> channel;
    // Gives every right.
    std::string own_secret;
    // Refuses a request before its body is read. The RPCs decide the rest.
    std::function<absl::Status(const std::string& secret)> authenticate;
  };

  static absl::StatusOr<std::unique_ptr<WebServer>> Start(Options options, Link daemon);
  ~WebServer();

  // With the port that was bound.
  const std::string& address() const { return options_.address; }
  // Of the dashboard.
  std::string url() const {
    return (options_.tls.certificate.empty() ? "http://" : "https://") + address() + root_;
  }
  // How long to stay, so that the dashboards that are open can read the last change.
  absl::Duration TimeToLinger() const;

 private:
  WebServer(Options options, Link daemon);

  void Configure();
  absl::Status Listen();
  absl::Status Admit(const httplib::Request& request) const;
  std::string SecretOf(const httplib::Request& request) const;
  RpcBridge BridgeFor(const httplib::Request& request) const;
  void Get(const httplib::Request& request, httplib::Response& response);
  void Post(const httplib::Request& request, httplib::Response& response,
            const httplib::ContentReader& reader);
  void Health(httplib::Response& response) const;

  Options options_;
  // Starts and ends with a slash.
  const std::string root_;
  const Link daemon_;
  HttpStreams streams_;
  std::unique_ptr<httplib::Server> server_;
  // In Unix milliseconds.
  std::atomic<int64_t> last_poll_ = 0;
  std::thread thread_;
};

}  // namespace coppice

#pragma once

#include <atomic>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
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
    // Puts every route below a path that no one can guess.
    bool secret = false;
  };

  static absl::StatusOr<std::unique_ptr<WebServer>> Start(Options options,
                                                          std::shared_ptr<grpc::Channel> daemon);
  ~WebServer();

  // With the port that was bound.
  const std::string& address() const { return options_.address; }
  // Of the dashboard.
  std::string url() const { return "http://" + address() + root_; }
  // How long to stay, so that the dashboards that are open can read the last change.
  absl::Duration TimeToLinger() const;

 private:
  WebServer(Options options, std::shared_ptr<grpc::Channel> daemon);

  void Configure();
  absl::Status Listen();
  absl::Status Admit(const httplib::Request& request) const;
  void Get(const httplib::Request& request, httplib::Response& response);
  void Post(const httplib::Request& request, httplib::Response& response,
            const httplib::ContentReader& reader);
  void Health(httplib::Response& response) const;

  Options options_;
  // Starts and ends with a slash.
  const std::string root_;
  std::stop_source stop_;
  const RpcBridge bridge_;
  Api api_;
  std::unique_ptr<httplib::Server> server_;
  // In Unix milliseconds.
  std::atomic<int64_t> last_poll_ = 0;
  std::thread thread_;
};

}  // namespace coppice

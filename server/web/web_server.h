#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"

namespace httplib {
class Server;
}

namespace coppice {

// The daemon's HTTP side. `/healthz` answers 200 while `health` is OK, and 503 otherwise.
class WebServer {
 public:
  // `address` is HOST:PORT, where port 0 picks a free one.
  static absl::StatusOr<std::unique_ptr<WebServer>> Start(const std::string& address,
                                                          std::function<absl::Status()> health);
  ~WebServer();

  const std::string& address() const { return address_; }

 private:
  WebServer();

  std::unique_ptr<httplib::Server> server_;
  std::string address_;
  std::thread thread_;
};

}  // namespace coppice

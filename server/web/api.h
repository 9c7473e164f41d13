#pragma once

#include <atomic>
#include <stop_token>
#include <string>

#include "server/web/rpc_bridge.h"

namespace httplib {
struct Request;
struct Response;
}  // namespace httplib

namespace coppice {

// Each holds a thread.
inline constexpr int kMaxHttpStreams = 64;

// Answers with the error as JSON. A `http_code` of 0 stands for the usual one.
void Refuse(const absl::Status& status, httplib::Response& response, int http_code = 0);

// The routes below `api/v1/`: see docs/http.md. Safe on any thread.
class Api {
 public:
  // `stop` ends the streams.
  Api(const RpcBridge& bridge, std::stop_token stop) : bridge_(bridge), stop_(std::move(stop)) {}

  void Get(const std::string& name, const httplib::Request& request, httplib::Response& response);
  void Post(const std::string& name, const httplib::Request& request, const std::string& body,
            httplib::Response& response) const;

 private:
  absl::Status Read(const RpcBridge::Method& method, const httplib::Request& request,
                    httplib::Response& response);
  absl::Status Call(const RpcBridge::Method& method, const RpcBridge::Message& request, bool binary,
                    httplib::Response& response) const;
  absl::Status Stream(const RpcBridge::Method& method,
                      const std::shared_ptr<RpcBridge::Message>& request,
                      httplib::Response& response);
  absl::StatusOr<bool> HasChanged(const std::string& problem, const std::string& cursor) const;

  const RpcBridge& bridge_;
  const std::stop_token stop_;
  std::atomic<int> streams_ = 0;
};

}  // namespace coppice

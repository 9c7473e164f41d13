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

// What the streams of one server share.
struct HttpStreams {
  // Ends them.
  std::stop_source stop;
  std::atomic<int> open = 0;
};

// Answers one request for a route below `api/v1/`: see docs/http.md.
class Api {
 public:
  Api(RpcBridge bridge, HttpStreams& streams) : bridge_(std::move(bridge)), streams_(streams) {}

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

  const RpcBridge bridge_;
  HttpStreams& streams_;
};

}  // namespace coppice

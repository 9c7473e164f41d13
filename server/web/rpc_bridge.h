#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace grpc {
class Channel;
}

namespace coppice {

// Calls the daemon's RPCs by name, so that HTTP has no handlers of its own. Safe on any thread.
class RpcBridge {
 public:
  using Message = google::protobuf::Message;
  using Method = google::protobuf::MethodDescriptor;

  // Its calls carry that token's secret, unless it is empty.
  RpcBridge(std::shared_ptr<grpc::Channel> channel, std::string secret)
      : channel_(std::move(channel)), secret_(std::move(secret)) {}

  // NOT_FOUND for one that HTTP does not offer.
  static absl::StatusOr<const Method*> Find(const std::string& name);
  static std::unique_ptr<Message> Make(const google::protobuf::Descriptor* type);

  absl::Status Call(const Method& method, const Message& request, Message& response) const;
  // For the RPC that the request's type is named after.
  template <typename Response>
  absl::StatusOr<Response> Call(const Message& request) const {
    Response response;
    const absl::Status status = Call(MethodFor(request), request, response);
    return status.ok() ? absl::StatusOr<Response>(std::move(response)) : status;
  }
  // For a stream of answers. `take` gets null after each quiet spell, and returns false to end it.
  absl::Status Stream(const Method& method, const Message& request, const std::stop_token& stop,
                      const std::function<bool(const Message*)>& take) const;

 private:
  static const Method& MethodFor(const Message& request);

  std::shared_ptr<grpc::Channel> channel_;
  std::string secret_;
};

}  // namespace coppice

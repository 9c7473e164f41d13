#include "server/web/rpc_bridge.h"

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <chrono>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "base/wire/status.h"
#include "base/wire/transport.h"
#include "coppice/v1/search_service.pb.h"
#include "coppice/v1/view_service.pb.h"
#include "coppice/v1/worker_service.pb.h"

namespace coppice {
namespace {

using Stub = grpc::TemplatedGenericStub<RpcBridge::Message, RpcBridge::Message>;

constexpr std::chrono::seconds kQuietSpell{10};

const std::map<std::string, const RpcBridge::Method*>& Offered() {
  static const auto kMethods = [] {
    std::map<std::string, const RpcBridge::Method*> methods;
    for (const auto* known :
         {v1::GetSummaryRequest::descriptor(), v1::GetCursorRequest::descriptor()}) {
      const google::protobuf::ServiceDescriptor& service = *known->file()->service(0);
      for (int i = 0; i < service.method_count(); ++i) {
        if (!service.method(i)->client_streaming())
          methods[service.method(i)->name()] = service.method(i);
      }
    }
    // With these a person answers a manual task, or gives it back.
    for (const char* name : {"ReportResult", "ReleaseTask"})
      methods[name] =
          v1::ReportResultRequest::descriptor()->file()->service(0)->FindMethodByName(name);
    return methods;
  }();
  return kMethods;
}

std::string PathOf(const RpcBridge::Method& method) {
  return absl::StrCat("/", method.service()->full_name(), "/", method.name());
}

// For calls that have one operation under way at a time.
class Completions {
 public:
  ~Completions() {
    queue_.Shutdown();
    while (queue_.Next(&tag_, &succeeded_)) {
    }
  }

  grpc::CompletionQueue* queue() { return &queue_; }

  // Returns whether the operation succeeded.
  bool Await(const std::function<void()>& on_quiet = [] {}) {
    while (queue_.AsyncNext(&tag_, &succeeded_, std::chrono::system_clock::now() + kQuietSpell) ==
           grpc::CompletionQueue::TIMEOUT)
      on_quiet();
    return succeeded_;
  }

 private:
  grpc::CompletionQueue queue_;
  void* tag_ = nullptr;
  bool succeeded_ = false;
};

}  // namespace

absl::StatusOr<const RpcBridge::Method*> RpcBridge::Find(const std::string& name) {
  if (const auto found = Offered().find(name); found != Offered().end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [known, method] : Offered()) names.push_back(known);
  const std::string shown = OneLine(ToUtf8(name), 100);
  return absl::NotFoundError(absl::StrCat(
      "there is no call `", shown, "` over HTTP; the nearest is `", Nearest(shown, names), "`"));
}

const RpcBridge::Method& RpcBridge::MethodFor(const Message& request) {
  return *Offered().at(std::string(absl::StripSuffix(request.GetDescriptor()->name(), "Request")));
}

std::unique_ptr<RpcBridge::Message> RpcBridge::Make(const google::protobuf::Descriptor* type) {
  return std::unique_ptr<Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

absl::Status RpcBridge::Call(const Method& method, const Message& request,
                             Message& response) const {
  Completions completions;
  grpc::ClientContext context;
  Authorize(context, secret_);
  grpc::Status status;
  const std::string path = PathOf(method);
  const auto call = Stub(channel_).PrepareUnaryCall(&context, path, request, completions.queue());
  call->StartCall();
  call->Finish(&response, &status, &completions);
  completions.Await();
  return FromWire(status);
}

absl::Status RpcBridge::Stream(const Method& method, const Message& request,
                               const std::stop_token& stop,
                               const std::function<bool(const Message*)>& take) const {
  Completions completions;
  grpc::ClientContext context;
  Authorize(context, secret_);
  const std::stop_callback on_stop(stop, [&] { context.TryCancel(); });
  const std::string path = PathOf(method);
  const auto call = Stub(channel_).PrepareCall(&context, path, completions.queue());
  call->StartCall(&completions);
  completions.Await();
  call->WriteLast(request, {}, &completions);
  completions.Await();
  const std::unique_ptr<Message> response = Make(method.output_type());
  const auto hand_over = [&](const Message* message) {
    if (!take(message)) context.TryCancel();
  };
  while (true) {
    call->Read(response.get(), &completions);
    if (!completions.Await([&] { hand_over(nullptr); })) break;
    hand_over(response.get());
  }
  grpc::Status status;
  call->Finish(&status, &completions);
  completions.Await();
  return FromWire(status);
}

}  // namespace coppice

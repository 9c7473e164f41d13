#include "server/web/api.h"

#include <httplib.h>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/errors.h"
#include "base/text.h"
#include "coppice/v1/search_service.pb.h"
#include "coppice/v1/view_service.pb.h"
#include "server/web/wire_json.h"

namespace coppice {
namespace {

using Message = RpcBridge::Message;

constexpr char kJson[] = "application/json";
constexpr char kBinary[] = "application/x-protobuf";

bool OnlyReads(const RpcBridge::Method& method) {
  return method.server_streaming() || method.name().starts_with("Get") ||
         method.name().starts_with("List");
}

// 0 for a message that a stream cannot go on from.
int64_t CursorOf(const Message& message) {
  if (const auto* sent = dynamic_cast<const v1::StreamEventsResponse*>(&message))
    return sent->event().cursor();
  const auto* sent = dynamic_cast<const v1::StreamCandidatesResponse*>(&message);
  return sent == nullptr ? 0 : sent->cursor();
}

// A comment in a quiet spell keeps proxies from closing the stream, and finds a reader that has
// gone.
std::string ServerSentEvent(const Message* message) {
  if (message == nullptr) return ":\n\n";
  const int64_t cursor = CursorOf(*message);
  return absl::StrCat(cursor == 0 ? "" : absl::StrCat("id: ", cursor, "\n"),
                      "data: ", ToWireJson(*message), "\n\n");
}

}  // namespace

void Refuse(const absl::Status& status, httplib::Response& response, int http_code) {
  response.status = http_code == 0 ? HttpCodeOf(status) : http_code;
  // Has a browser ask for the secret, as a password.
  if (response.status == 401)
    response.set_header("WWW-Authenticate", R"(Basic realm="Coppice", charset="UTF-8")");
  if (response.status == 429) response.set_header("Retry-After", "1");
  response.set_content(ErrorJson(status, response.status), kJson);
}

void Api::Get(const std::string& name, const httplib::Request& request,
              httplib::Response& response) {
  const auto method = RpcBridge::Find(name);
  if (method.ok() && !OnlyReads(**method)) {
    response.set_header("Allow", "POST");
    return Refuse(Error(v1::ERROR_REASON_INVALID_REQUEST, name, " takes POST"), response, 405);
  }
  const absl::Status status = method.ok() ? Read(**method, request, response) : method.status();
  if (!status.ok()) Refuse(status, response);
}

void Api::Post(const std::string& name, const httplib::Request& request, const std::string& body,
               httplib::Response& response) const {
  const auto method = RpcBridge::Find(name);
  if (!method.ok()) return Refuse(method.status(), response);
  if ((*method)->server_streaming()) {
    response.set_header("Allow", "GET");
    return Refuse(Error(v1::ERROR_REASON_INVALID_REQUEST, name, " takes GET"), response, 405);
  }
  // No page can send either type to another origin without asking first.
  const std::string type = absl::AsciiStrToLower(request.get_header_value("Content-Type"));
  const bool binary = type == kBinary;
  if (!binary && type != kJson && !type.starts_with(absl::StrCat(kJson, ";")))
    return Refuse(
        Error(v1::ERROR_REASON_INVALID_REQUEST, "Content-Type must be ", kJson, " or ", kBinary),
        response, 415);
  const auto message = RpcBridge::Make((*method)->input_type());
  absl::Status status;
  if (binary && !message->ParseFromString(body))
    status = Error(v1::ERROR_REASON_INVALID_REQUEST, "this is no ", name, "Request");
  if (!binary && !body.empty()) status = FromWireJson(body, *message);
  if (status.ok()) status = Call(**method, *message, binary, response);
  if (!status.ok()) Refuse(status, response);
}

absl::Status Api::Read(const RpcBridge::Method& method, const httplib::Request& request,
                       httplib::Response& response) {
  httplib::Params query = request.params;
  const bool conditional = query.erase("changed_after") > 0;
  if (method.server_streaming() && request.has_header("Last-Event-ID")) {
    query.erase("after_cursor");
    query.emplace("after_cursor", request.get_header_value("Last-Event-ID"));
  }
  const std::shared_ptr<Message> message = RpcBridge::Make(method.input_type());
  RETURN_IF_ERROR(FromQuery(query, *message));
  if (conditional) {
    ASSIGN_OR_RETURN(const bool changed, HasChanged(request.get_param_value("problem"),
                                                    request.get_param_value("changed_after")));
    if (!changed) {
      response.status = 204;
      return absl::OkStatus();
    }
  }
  if (!method.server_streaming()) return Call(method, *message, false, response);
  // Once a stream has begun, its status is 200.
  v1::GetCursorRequest trial;
  trial.set_problem(ToUtf8(request.get_param_value("problem")));
  absl::Status allowed = bridge_.Call<v1::GetCursorResponse>(trial).status();
  return absl::IsPermissionDenied(allowed) ? allowed : Stream(method, message, response);
}

absl::StatusOr<bool> Api::HasChanged(const std::string& problem, const std::string& cursor) const {
  int64_t seen = 0;
  if (!absl::SimpleAtoi(cursor, &seen))
    return Error(v1::ERROR_REASON_INVALID_REQUEST, "changed_after must be a cursor");
  v1::GetCursorRequest request;
  request.set_problem(ToUtf8(problem));
  ASSIGN_OR_RETURN(const auto latest, bridge_.Call<v1::GetCursorResponse>(request));
  if (latest.cursor() >= seen) return latest.cursor() > seen;
  // A cursor that this database has not reached is another's.
  ASSIGN_OR_RETURN(const auto newest, bridge_.Call<v1::GetCursorResponse>(v1::GetCursorRequest()));
  return newest.cursor() < seen;
}

absl::Status Api::Call(const RpcBridge::Method& method, const Message& request, bool binary,
                       httplib::Response& response) const {
  const auto answer = RpcBridge::Make(method.output_type());
  const absl::Status status = bridge_.Call(method, request, *answer);
  // A server that only reads has no WorkerService.
  if (absl::IsUnimplemented(status))
    return Error(v1::ERROR_REASON_READ_ONLY, "this server only reads its database");
  RETURN_IF_ERROR(status);
  response.set_content(binary ? answer->SerializeAsString() : ToWireJson(*answer),
                       binary ? kBinary : kJson);
  return absl::OkStatus();
}

absl::Status Api::Stream(const RpcBridge::Method& method, const std::shared_ptr<Message>& request,
                         httplib::Response& response) {
  if (++streams_.open > kMaxHttpStreams) {
    --streams_.open;
    return Error(v1::ERROR_REASON_OVERLOADED, kMaxHttpStreams, " streams are open");
  }
  response.set_header("X-Accel-Buffering", "no");
  response.set_chunked_content_provider(
      "text/event-stream",
      [bridge = bridge_, stop = streams_.stop.get_token(), &method, request](
          size_t /*offset*/, httplib::DataSink& sink) {
        const auto send = [&](const std::string& text) {
          return sink.write(text.data(), text.size());
        };
        const absl::Status status =
            bridge.Stream(method, *request, stop,
                          [&](const Message* message) { return send(ServerSentEvent(message)); });
        send(status.ok()
                 ? "event: end\ndata: {}\n\n"
                 : absl::StrCat("event: failure\ndata: ", ErrorJson(status, HttpCodeOf(status)),
                                "\n\n"));
        sink.done();
        return true;
      },
      [&streams = streams_](bool /*success*/) { --streams.open; });
  return absl::OkStatus();
}

}  // namespace coppice

#include "server/web/wire_json.h"

#include <google/protobuf/util/json_util.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/wire/status.h"

namespace coppice {
namespace {

namespace pb = google::protobuf;

absl::Status UnknownField(const pb::Descriptor& type, const std::string& name) {
  std::vector<std::string> names = {"changed_after"};
  for (int i = 0; i < type.field_count(); ++i) names.push_back(type.field(i)->name());
  const std::string shown = OneLine(ToUtf8(name), 100);
  return Error(v1::ERROR_REASON_INVALID_REQUEST, "unknown parameter `", shown,
               "`; the nearest is `", Nearest(shown, names), "`");
}

// The JSON mapping reads a number from a string, but not a flag, nor an enum's short name.
Json ValueOf(const pb::FieldDescriptor& field, const std::string& text) {
  if (bool flag = false;
      field.type() == pb::FieldDescriptor::TYPE_BOOL && absl::SimpleAtob(text, &flag))
    return flag;
  if (field.enum_type() == nullptr) return text;
  const auto number = ParseEnum(field.enum_type(), text);
  return number ? Json(*number) : Json(text);
}

}  // namespace

std::string ToWireJson(const pb::Message& message) {
  pb::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string text;
  const auto status = pb::util::MessageToJsonString(message, &text, options);
  return status.ok() ? text : ErrorJson(absl::InternalError(status.ToString()), 500);
}

absl::Status FromWireJson(const std::string& text, pb::Message& message) {
  const auto status = pb::util::JsonStringToMessage(text, &message);
  if (status.ok()) return absl::OkStatus();
  return Error(v1::ERROR_REASON_INVALID_REQUEST, "this is no ", message.GetDescriptor()->name(),
               ": ", OneLine(ToUtf8(std::string(status.message())), 500));
}

absl::Status FromQuery(const std::multimap<std::string, std::string>& query, pb::Message& message) {
  Json object = Json::object();
  for (const auto& [name, text] : query) {
    const pb::Descriptor* type = message.GetDescriptor();
    const pb::FieldDescriptor* field = nullptr;
    Json* place = &object;
    for (const std::string& part : std::vector<std::string>(absl::StrSplit(name, '.'))) {
      field = type == nullptr ? nullptr : type->FindFieldByName(part);
      if (field == nullptr || !(place->is_null() || place->is_object()))
        return UnknownField(*message.GetDescriptor(), name);
      type = field->message_type();
      place = &(*place)[part];
    }
    if (field->is_repeated() && !place->is_object()) place = &place->emplace_back();
    *place = ValueOf(*field, text);
  }
  return FromWireJson(Dump(object), message);
}

int HttpCodeOf(const absl::Status& status) {
  if (ReasonOf(status) == v1::ERROR_REASON_RATE_LIMITED) return 429;
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kResourceExhausted:
      return 413;
    case absl::StatusCode::kUnimplemented:
      return 501;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kCancelled:
      return 503;
    default:
      return 500;
  }
}

std::string ErrorJson(const absl::Status& status, int http_code) {
  return Dump({{"error",
                {{"code", http_code},
                 {"status", absl::StatusCodeToString(status.code())},
                 {"reason", ReasonName(status)},
                 {"message", MessageOf(status)}}}});
}

}  // namespace coppice

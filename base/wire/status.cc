#include "base/wire/status.h"

#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/text.h"

namespace coppice {
namespace {

constexpr absl::string_view kPrefix = "ERROR_REASON_";
// The message travels twice, escaped, in metadata that clients cap at 8 KiB.
constexpr size_t kMaxErrorBytes = 1500;

}  // namespace

std::string ReasonName(const absl::Status& status) {
  const v1::ErrorReason reason = ReasonOf(status);
  return reason == v1::ERROR_REASON_UNSPECIFIED
             ? ""
             : std::string(absl::StripPrefix(v1::ErrorReason_Name(reason), kPrefix));
}

grpc::Status ToWire(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  v1::ErrorInfo info;
  info.set_reason(ReasonName(status));
  info.set_domain("coppice");
  v1::ErrorStatus details;
  details.set_code(status.raw_code());
  details.set_message(HeadAndTail(ToUtf8(status.message()), kMaxErrorBytes));
  google::protobuf::Any& packed = *details.add_details();
  packed.set_type_url("type.googleapis.com/google.rpc.ErrorInfo");
  packed.set_value(info.SerializeAsString());
  return {static_cast<grpc::StatusCode>(status.raw_code()), details.message(),
          details.SerializeAsString()};
}

absl::Status FromWire(const grpc::Status& status) {
  v1::ErrorStatus details;
  v1::ErrorInfo info;
  v1::ErrorReason reason{};
  if (details.ParseFromString(status.error_details()) && !details.details().empty() &&
      info.ParseFromString(details.details(0).value()) &&
      v1::ErrorReason_Parse(absl::StrCat(kPrefix, info.reason()), &reason)) {
    return Error(reason, status.error_message());
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace coppice

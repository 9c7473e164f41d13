#include "base/errors.h"

#include <cerrno>
#include <system_error>

#include "absl/strings/cord.h"

namespace coppice {
namespace {

constexpr absl::string_view kReasonPayload = "coppice/reason";

// errors.proto numbers the reasons in tens, one ten for each code.
absl::StatusCode CodeOf(v1::ErrorReason reason) {
  switch (reason / 10) {
    case 0:
      return absl::StatusCode::kInvalidArgument;
    case 1:
      return absl::StatusCode::kNotFound;
    case 2:
      return absl::StatusCode::kFailedPrecondition;
    case 3:
      return absl::StatusCode::kPermissionDenied;
    case 5:
      return absl::StatusCode::kUnauthenticated;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

}  // namespace

absl::Status ErrorWithReason(v1::ErrorReason reason, absl::string_view message) {
  absl::Status status(CodeOf(reason), message);
  status.SetPayload(kReasonPayload, absl::Cord(v1::ErrorReason_Name(reason)));
  return status;
}

v1::ErrorReason ReasonOf(const absl::Status& status) {
  v1::ErrorReason reason = v1::ERROR_REASON_UNSPECIFIED;
  if (const auto name = status.GetPayload(kReasonPayload)) {
    v1::ErrorReason_Parse(std::string(*name), &reason);
  }
  return reason;
}

absl::Status SystemError(absl::string_view what) {
  const int number = errno;
  return {absl::ErrnoToStatusCode(number),
          absl::StrCat(what, ": ", std::generic_category().message(number))};
}

}  // namespace coppice

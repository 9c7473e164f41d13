#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "coppice/v1/errors.pb.h"

namespace coppice {

// A status that carries `reason`, with the code that errors.proto gives for it.
absl::Status ErrorWithReason(v1::ErrorReason reason, absl::string_view message);

template <typename... Parts>
absl::Status Error(v1::ErrorReason reason, const Parts&... parts) {
  return ErrorWithReason(reason, absl::StrCat(parts...));
}

// UNSPECIFIED for a status that `Error` did not make.
v1::ErrorReason ReasonOf(const absl::Status& status);

// "`what`: " and the text for the present `errno`.
absl::Status SystemError(absl::string_view what);

inline std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

}  // namespace coppice

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status returned_status = (expression); !returned_status.ok()) \
      return returned_status;                                               \
  } while (false)

#define COPPICE_JOIN_EXPANDED(a, b) a##b
#define COPPICE_JOIN(a, b) COPPICE_JOIN_EXPANDED(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define COPPICE_ASSIGN_OR_RETURN(holder, target, expression) \
  auto holder = (expression);                                \
  if (!holder.ok()) return holder.status();                  \
  target = *std::move(holder)
// NOLINTEND(bugprone-macro-parentheses)
#define ASSIGN_OR_RETURN(target, expression) \
  COPPICE_ASSIGN_OR_RETURN(COPPICE_JOIN(status_or_, __COUNTER__), target, expression)

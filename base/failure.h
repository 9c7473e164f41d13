#pragma once

#include "absl/strings/str_cat.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

template <typename... Parts>
v1::Failure MakeFailure(v1::FailureKind kind, const Parts&... parts) {
  v1::Failure failure;
  failure.set_kind(kind);
  failure.set_message(absl::StrCat(parts...));
  return failure;
}

template <typename... Parts>
v1::Fault MakeFault(v1::FaultKind kind, const Parts&... parts) {
  v1::Fault fault;
  fault.set_kind(kind);
  fault.set_message(absl::StrCat(parts...));
  return fault;
}

inline bool ComesFromStage(v1::FailureKind kind) {
  return kind >= v1::FAILURE_KIND_INVALID && kind < v1::FAILURE_KIND_NO_EDIT;
}

inline bool ComesFromAnswer(v1::FailureKind kind) {
  return kind >= v1::FAILURE_KIND_NO_EDIT && kind < v1::FAILURE_KIND_SET_ASIDE;
}

}  // namespace coppice

#pragma once

#include "absl/strings/string_view.h"
#include "base/patch/apply.h"
#include "coppice/v1/problem.pb.h"
#include "coppice/v1/verdict.pb.h"

namespace coppice {

struct CheckedPatch {
  // BAD_PATCH, PROTECTED_PATH or OUTSIDE_BLOCK. The other fields are then empty.
  std::optional<v1::Failure> failure;
  Patch patch;
  // Equal for patches whose results differ only in comments and layout. It goes by the whole files,
  // so unlike `ClassOf` it never has to guess where a string begins.
  std::string fingerprint;
};

// Whether a candidate applies to the problem's files, and changes only what it may.
CheckedPatch CheckPatch(const v1::Problem& problem, absl::string_view text,
                        absl::FunctionRef<std::string(const v1::File&)> read);

}  // namespace coppice

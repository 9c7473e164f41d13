#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "base/errors.h"
#include "base/limits.h"

// What the parts of `Validate` share.
namespace coppice {

// Keeps the first mistake that it is shown.
class Checker {
 protected:
  template <typename... Parts>
  void Require(bool holds, absl::string_view path, const Parts&... parts) {
    if (!holds && mistake_.ok())
      mistake_ = Error(v1::ERROR_REASON_INVALID_PROBLEM, path, ": ", parts...);
  }

  static std::string Item(absl::string_view list, int index) {
    return absl::StrCat(list, "[", index, "]");
  }

  static bool IsName(const std::string& name) {
    return !name.empty() && name.size() <= kMaxNameBytes &&
           std::ranges::none_of(name, absl::ascii_iscntrl);
  }

  static bool IsAmount(double value) { return std::isfinite(value) && value >= 0; }

  absl::Status mistake_;
};

}  // namespace coppice

#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/times.h"
#include "coppice/v1/problem.pb.h"

// What the parts of `Validate` share.
namespace coppice {

// Keeps the first mistake that it is shown.
class Checker {
 protected:
  explicit Checker(const v1::Problem& problem) : problem_(problem) {}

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

  static bool IsSpan(const google::protobuf::Duration& duration) {
    return FromProto(duration) > absl::ZeroDuration() && FromProto(duration) < kLongestSpan;
  }

  void RequireRange(int64_t value, int64_t least, int64_t most, absl::string_view path) {
    Require(value >= least && value <= most, path, "must be from ", least, " to ", most);
  }
  void CheckModel(const v1::Model& model, const std::string& path);
  void CheckEndpoint(const std::string& api_base, const std::string& api_key_env,
                     const std::string& path);

  void CheckExtraBody(const std::string& text, const std::string& path);

  const v1::Problem& problem_;
  absl::Status mistake_;
};

}  // namespace coppice

#pragma once

#include <stdexcept>

#include "absl/status/statusor.h"

namespace coppice::bench {

template <typename Value>
Value Must(absl::StatusOr<Value> value) {
  if (!value.ok()) throw std::runtime_error(value.status().ToString());
  return *std::move(value);
}

}  // namespace coppice::bench

#pragma once

#include <algorithm>
#include <cstdint>

#include "coppice/v1/usage.pb.h"

namespace coppice {

// Sums of prices carry rounding errors far below this.
inline constexpr double kMoneyTolerance = 1e-9;

inline int64_t Tokens(const v1::Usage& usage) {
  return usage.input_tokens() + usage.output_tokens();
}

// A negative `times` takes it back.
inline void AddUsage(v1::Usage& total, const v1::Usage& usage, int64_t times = 1) {
  total.set_input_tokens(total.input_tokens() + times * usage.input_tokens());
  total.set_output_tokens(total.output_tokens() + times * usage.output_tokens());
  total.set_cost_usd(
      std::max(0.0, total.cost_usd() + static_cast<double>(times) * usage.cost_usd()));
  total.set_cached_tokens(total.cached_tokens() + times * usage.cached_tokens());
  total.set_reasoning_tokens(total.reasoning_tokens() + times * usage.reasoning_tokens());
  total.set_estimated(total.estimated() || usage.estimated());
}

// In each count, and in money, by itself.
inline void RaiseTo(v1::Usage& most, const v1::Usage& usage) {
  most.set_input_tokens(std::max(most.input_tokens(), usage.input_tokens()));
  most.set_output_tokens(std::max(most.output_tokens(), usage.output_tokens()));
  most.set_cost_usd(std::max(most.cost_usd(), usage.cost_usd()));
}

}  // namespace coppice

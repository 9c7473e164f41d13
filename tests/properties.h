#pragma once

#include <rapidcheck.h>

#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "tests/support.h"

namespace coppice {

// Tries the property on 300 drawn inputs, the same ones each time unless $RC_PARAMS has a seed.
template <typename Property>
void ExpectAlways(const Property& property) {
  setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  const rc::detail::TestResult result = rc::detail::checkTestable(property);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

inline rc::Gen<std::vector<std::string>> SomeOf(const std::vector<std::string>& pieces) {
  return rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces));
}

// From `least` to `most`, at any size.
inline size_t DrawBetween(size_t least, size_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

}  // namespace coppice

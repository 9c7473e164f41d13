#pragma once

#include <memory>

#include "server/policies/policy.h"

namespace coppice {

// All N passed candidates compete, with no descent through the tree. The one with the highest
//   rank / (N - 1) + sqrt(all visits) / (N * (1 + its own visits))
// is expanded. A result is a visit to its node and to each ancestor. Until something passes, it
// repairs failures.
std::unique_ptr<Policy> MakeFlatUcb();

}  // namespace coppice

#pragma once

#include <optional>
#include <string>

#include "coppice/v1/problem.pb.h"
#include "coppice/v1/verdict.pb.h"

namespace coppice {

// What a gate may go by.
struct Arrival {
  const v1::Problem& problem;
  const std::string& content;
  // The first parent's.
  const std::optional<std::string>& parent;
};

// Stops a candidate before any stage, with a failure of a kind for which `ComesFromAnswer` holds.
// It keeps no state, and runs on any thread.
using Gate = std::optional<v1::Failure>(const Arrival& arrival);

// The failure of the first gate that stops it.
std::optional<v1::Failure> RunGates(const Arrival& arrival);

}  // namespace coppice

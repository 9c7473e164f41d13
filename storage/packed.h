#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace coppice::storage {

// Bytes compressed for the database. Callers pack them before they reach the writer thread.
struct Packed {
  std::string bytes;
};

Packed Pack(absl::string_view plain);
std::string Unpack(absl::string_view packed);

}  // namespace coppice::storage

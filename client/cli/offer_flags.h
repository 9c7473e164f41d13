#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

// What work a worker takes.
struct OfferFlags {
  std::string role;
  std::optional<int64_t> slots;
  std::vector<std::string> allowed;
  std::vector<std::string> labels;
  std::vector<std::string> problems;
  bool only_labelled = false;

  void Declare(Flags& flags);
  // Without `names`.
  absl::StatusOr<v1::Offer> Offer() const;
  // The flags again, for `coppice worker`.
  std::vector<std::string> Words() const;
};

}  // namespace coppice

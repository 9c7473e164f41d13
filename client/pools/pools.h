#pragma once

#include "base/files.h"
#include "nlohmann/json.hpp"
#include "server/selection/selector.h"

namespace coppice {

// One line of Trae Agent's candidate file. It holds no label, so no choice can rest on one.
struct Pool {
  struct Member {
    std::string patch;
    // Counts from 0, in the order first seen.
    int class_id = 0;
    std::string sketch;
    bool regresses = false;
  };
  std::string issue;
  std::vector<Member> members;
};

struct LabelledPool {
  nlohmann::json instance_id;
  Pool pool;
  // Whether each patch resolves the issue. Empty when that is not known.
  std::vector<bool> resolves;
};

// The error names the line.
absl::StatusOr<std::vector<LabelledPool>> ReadPools(const fs::path& file);

// Gives a question its answer. A candidate's id is its index, plus one.
using PoolJudge = absl::FunctionRef<absl::Status(const Pool&, Question&)>;
// The index of the winner among those members, of which there is at least one.
absl::StatusOr<size_t> SelectFrom(const Pool& pool, std::vector<size_t> members,
                                  const v1::SelectionSettings& settings, PoolJudge judge);

}  // namespace coppice

#pragma once

#include <string>
#include <vector>

#include "coppice/v1/task.pb.h"

namespace coppice {

struct TakenTask {
  v1::OpenTask task;
  v1::Lease lease;
};

// As `#3, #5`.
std::string CandidatesText(const v1::OpenTask& task);
// As `verify lab` or `generate`.
std::string KindText(const v1::OpenTask& task);
// CSV with a row for each, and blank columns for the answers.
std::string TaskSheet(const v1::Problem& problem, const std::vector<TakenTask>& tasks);

}  // namespace coppice

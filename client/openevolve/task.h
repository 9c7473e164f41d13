#pragma once

#include "client/openevolve/config.h"
#include "client/problem_file/problem_file.h"

namespace coppice::openevolve {

struct TaskFiles {
  fs::path initial;
  fs::path evaluator;
  // May be empty.
  fs::path config;
  fs::path out;
};

// The problem's folder is the evaluator's, less the config, which may hold a key.
absl::StatusOr<ProblemFile> LoadTask(const TaskFiles& files, const Config& config);

}  // namespace coppice::openevolve

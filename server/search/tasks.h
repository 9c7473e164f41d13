#pragma once

#include "base/problem/needs.h"
#include "storage/reader.h"

// What each kind of stored task is, and who does it.
namespace coppice {

inline bool IsForStage(const stored::Task& task) {
  return task.kind() >= v1::TASK_KIND_VERIFY && task.kind() <= v1::TASK_KIND_BASELINE;
}
inline bool IsGeneration(const stored::Task& task) { return task.kind() == v1::TASK_KIND_GENERATE; }

// Any kind but VERIFY is urgent.
stored::Task StageTask(const v1::Problem& problem, v1::TaskKind kind, int stage,
                       int64_t candidate_id);
stored::Task JudgeTask(v1::TaskKind kind, const v1::Judge& judge);

// Null for a generator that the problem no longer has.
const v1::Generator* FindGenerator(const v1::Problem& problem, const std::string& name);
Needs NeedsOf(const v1::Problem& problem, const stored::Task& task);
// Null unless a model judges in it.
const v1::Model* JudgingModel(const v1::Problem& problem, const stored::Task& task);
// As "stage `tests`" or "the judge of selection 2".
std::string DoerOf(const v1::Problem& problem, const stored::Task& task);

}  // namespace coppice

#include "server/search/tasks.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/problem/cascade.h"

namespace coppice {

stored::Task StageTask(const v1::Problem& problem, v1::TaskKind kind, int stage,
                       int64_t candidate_id) {
  const v1::Stage& settings = problem.stages(stage);
  stored::Task task = JudgeTask(kind, settings.tournament().judge());
  if (!settings.has_tournament()) task.clear_judge();
  if (settings.has_manual()) *task.mutable_manual() = settings.manual();
  task.set_stage(stage);
  task.set_candidate_id(candidate_id);
  task.set_urgent(kind != v1::TASK_KIND_VERIFY);
  return task;
}

stored::Task JudgeTask(v1::TaskKind kind, const v1::Judge& judge) {
  stored::Task task;
  task.set_kind(kind);
  task.set_urgent(true);
  *task.mutable_judge() = judge;
  if (judge.has_manual()) *task.mutable_manual() = judge.manual();
  return task;
}

const v1::Generator* FindGenerator(const v1::Problem& problem, const std::string& name) {
  const auto found = std::ranges::find(problem.generators(), name, &v1::Generator::name);
  return found == problem.generators().end() ? nullptr : &*found;
}

Needs NeedsOf(const v1::Problem& problem, const stored::Task& task) {
  if (IsGeneration(task))
    return NeedsOf(problem, *FindGenerator(problem, task.expansion().generator()));
  return IsForStage(task) ? NeedsOf(problem, problem.stages(task.stage()))
                          : NeedsOf(problem, task.judge());
}

const v1::Model* JudgingModel(const v1::Problem& problem, const stored::Task& task) {
  if (IsForStage(task)) return ModelOf(problem.stages(task.stage()));
  return task.judge().has_model() ? &task.judge().model() : nullptr;
}

std::string DoerOf(const v1::Problem& problem, const stored::Task& task) {
  if (IsGeneration(task)) return absl::StrCat("generator `", task.expansion().generator(), "`");
  if (IsForStage(task)) return absl::StrCat("stage `", problem.stages(task.stage()).name(), "`");
  if (task.selection_id() != 0) return absl::StrCat("the judge of selection ", task.selection_id());
  return absl::StrCat("the judge of stage `", problem.stages(task.stage()).name(), "`");
}

}  // namespace coppice

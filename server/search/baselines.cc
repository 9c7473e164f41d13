#include "server/search/baselines.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/signals/signal.h"
#include "base/text.h"
#include "server/search/warnings.h"

namespace coppice {
namespace {

std::string BaselineText(const v1::Baseline& baseline) {
  std::string text = baseline.clean_runs() == 0                ? "the command fails"
                     : baseline.clean_runs() < baseline.runs() ? "the command passes only at times"
                                                               : "the command passes";
  for (const auto& [count, word] :
       {std::pair(baseline.passing_size(), "passing"),
        std::pair(baseline.failing_size(), "failing"), std::pair(baseline.flaky_size(), "flaky"),
        std::pair(baseline.excused_size(), "excused")}) {
    if (count > 0) absl::StrAppend(&text, ", ", count, " ", word);
  }
  return text;
}

}  // namespace

void Baselines::Begin() {
  for (int i = 0; i < dossier_.problem.stages_size(); ++i) {
    if (!dossier_.problem.stages(i).has_regression()) continue;
    tasks_.Post(StageTask(dossier_.problem, v1::TASK_KIND_BASELINE, i, 0));
    dossier_.progress.set_groundwork(dossier_.progress.groundwork() + 1);
  }
}

void Baselines::Judge(const stored::Task& task, Finding finding) {
  tasks_.Close(task.id());
  const v1::Stage& stage = dossier_.problem.stages(task.stage());
  v1::Verdict& verdict = finding.verdict;
  v1::Baseline& baseline = *verdict.mutable_baseline();
  const v1::Verdict earlier = LatestBaseline(dossier_.journal(), dossier_.id(), stage.name());
  const bool narrowed = earlier.kind() == v1::TASK_KIND_NARROW &&
                        earlier.verifier_version() >= dossier_.ProgressOf(stage).since_version();
  verdict.set_stage(stage.name());
  finding.Store(dossier_, task);
  if (baseline.clean_runs() == 0 && baseline.passing().empty())
    Warn(dossier_, v1::WARNING_KIND_BASELINE_FAILS,
         absl::StrCat("stage `", stage.name(),
                      "` fails on the untouched code. That is right if the patch is to mend this: ",
                      OneLine(Headline(verdict.failure().signal()), 300)));
  if (!stage.regression().narrow() || baseline.passing().empty()) return Complete(stage, baseline);
  v1::Judge judge;
  *judge.mutable_model() = stage.regression().model();
  stored::Task narrowing = JudgeTask(v1::TASK_KIND_NARROW, judge);
  narrowing.set_stage(task.stage());
  if (!narrowed) {
    tasks_.Post(narrowing);
    return;
  }
  v1::TestNames excused;
  *excused.mutable_names() = earlier.baseline().excused();
  Excuse(narrowing, excused);
}

void Baselines::Excuse(const stored::Task& task, const v1::TestNames& excused) {
  tasks_.Close(task.id());
  const v1::Stage& stage = dossier_.problem.stages(task.stage());
  Finding finding = {LatestBaseline(dossier_.journal(), dossier_.id(), stage.name())};
  finding.verdict.clear_logs();
  v1::Baseline& baseline = *finding.verdict.mutable_baseline();
  const absl::flat_hash_set<std::string> names(excused.names().begin(), excused.names().end());
  for (std::string& test : std::exchange(*baseline.mutable_passing(), {}))
    *(names.contains(test) ? baseline.add_excused() : baseline.add_passing()) = std::move(test);
  finding.Store(dossier_, task);
  Complete(stage, baseline);
}

void Baselines::Complete(const v1::Stage& stage, const v1::Baseline& baseline) {
  dossier_.ProgressOf(stage).set_baseline(BaselineText(baseline));
  dossier_.progress.set_groundwork(dossier_.progress.groundwork() - 1);
}

v1::Verdict LatestBaseline(storage::Reader& reader, int64_t problem, const std::string& stage) {
  v1::Verdict latest;
  for (v1::Verdict& verdict : reader.GetVerdicts(problem, 0)) {
    if (verdict.stage() == stage) latest = std::move(verdict);
  }
  return latest;
}

}  // namespace coppice

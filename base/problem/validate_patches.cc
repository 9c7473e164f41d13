#include "base/problem/validate_patches.h"

#include "absl/strings/str_join.h"
#include "base/problem/bundle.h"
#include "base/problem/cascade.h"
#include "base/problem/checker.h"
#include "base/problem/command.h"
#include "base/text.h"

namespace coppice {
namespace {

class PatchChecker : Checker {
 public:
  explicit PatchChecker(const v1::Problem& problem)
      : Checker(problem), patches_(problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH) {}

  absl::Status Run() {
    RequirePatches(problem_.repository().ByteSizeLong() > 0, "repository");
    CheckFiles();
    for (int i = 0; i < problem_.stages_size(); ++i) {
      if (problem_.stages(i).has_regression())
        CheckRegression(i, Item("stages", i) + ".regression");
    }
    for (int i = 0; i < problem_.generators_size(); ++i) {
      const v1::Generator& generator = problem_.generators(i);
      const std::string path = Item("generators", i);
      Require(!patches_ || !Mentions(generator.command(), "{output}"), path + ".command",
              "names {output}, but makes a patch by editing the files in its working directory");
      if (!generator.has_agent()) continue;
      RequirePatches(true, path + ".agent");
      Require(generator.has_model(), path + ".agent", "needs a `model` beside it");
      RequireRange(generator.agent().steps(), 1, 200, path + ".agent.steps");
    }
    return mistake_;
  }

 private:
  void RequirePatches(bool used, const std::string& path) {
    Require(patches_ || !used, path, "is for `candidate.kind: patch` only");
  }

  void CheckFiles() {
    const v1::Repository& repository = problem_.repository();
    Require(
        repository.editable_size() + repository.protected__size() + repository.unprotected_size() <=
            1000,
        "repository", "may list 1,000 patterns");
    for (const v1::File& file : problem_.files()) {
      Require(file.link().empty() || (patches_ && file.link().size() < 4 * kKiB), "files", "`",
              file.path(), "` is a link, which only a repository may hold");
      Require(!patches_ || IsRepositoryPath(file.path()), "files", "`", file.path(),
              "` is git's own");
    }
    if (repository.editable().empty() || !mistake_.ok()) return;
    Require(std::ranges::any_of(problem_.files(),
                                [&](const v1::File& file) {
                                  return MatchesAny(repository.editable(), file.path());
                                }),
            "repository.editable", "no file matches `",
            OneLine(absl::StrJoin(repository.editable(), "`, `"), 200),
            "`; its paths start at the repository's top");
  }

  void CheckRegression(int index, const std::string& path) {
    const v1::Stage& stage = problem_.stages(index);
    RequirePatches(true, path);
    Require(stage.has_command() && !stage.has_produce(), path,
            "needs a `command` that runs the tests, and no `produce`");
    Require(stage.result() == v1::RESULT_KIND_FILE && !stage.has_threshold(), path,
            "goes by the tests, and so takes no `result` or `threshold`");
    RequireRange(stage.regression().runs(), 1, 10, path + ".runs");
    Require(stage.regression().narrow() || !stage.regression().has_model(), path + ".model",
            "needs `narrow: true`");
    if (stage.regression().narrow()) CheckModel(stage.regression().model(), path + ".model");
    Require(index != ScoringStage(problem_) || problem_.objective().goal() == v1::GOAL_MAXIMIZE,
            "objective.goal", "must be `maximize`, since the tests of stage `", stage.name(),
            "` give the score");
  }

  const bool patches_;
};

}  // namespace

absl::Status ValidatePatches(const v1::Problem& problem) { return PatchChecker(problem).Run(); }

}  // namespace coppice

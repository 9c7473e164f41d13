#include "base/problem/defaults.h"

#include <algorithm>
#include <filesystem>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/times.h"

namespace coppice {
namespace {

std::string DefaultSuffix(const v1::CandidateSettings& candidate) {
  if (!candidate.seeds().empty()) return std::filesystem::path(candidate.seeds(0)).extension();
  if (candidate.kind() == v1::CANDIDATE_KIND_TEXT) return ".txt";
  return candidate.kind() == v1::CANDIDATE_KIND_JSON ? ".json" : ".py";
}

void FillStage(int index, v1::Stage& stage) {
  if (stage.name().empty()) stage.set_name(absl::StrCat("stage-", index + 1));
  if (stage.result() == v1::RESULT_KIND_UNSPECIFIED) stage.set_result(v1::RESULT_KIND_FILE);
  if (!stage.has_command()) return;
  if (!stage.has_timeout()) *stage.mutable_timeout() = ToProto(absl::Minutes(5));
  if (stage.memory_bytes() == 0) stage.set_memory_bytes(4 * kGiB);
  if (stage.processes() == 0) stage.set_processes(256);
  if (stage.max_output_bytes() == 0) stage.set_max_output_bytes(kGiB);
}

void FillGenerators(v1::Problem& problem) {
  absl::flat_hash_map<std::string, int> uses;
  for (v1::Generator& generator : *problem.mutable_generators()) {
    if (!generator.has_timeout() && (generator.has_model() || generator.has_command())) {
      *generator.mutable_timeout() =
          ToProto(generator.has_model() ? absl::Minutes(10) : absl::Hours(1));
    }
    if (!generator.name().empty()) continue;
    const std::string name = generator.has_model()     ? generator.model().name()
                             : generator.has_command() ? "command"
                             : generator.has_mutate()  ? "mutate"
                                                       : generator.worker();
    const int use = ++uses[name];
    generator.set_name(use == 1 ? name : absl::StrCat(name, "-", use));
  }
}

}  // namespace

void FillDefaults(v1::Problem& problem) {
  v1::CandidateSettings& candidate = *problem.mutable_candidate();
  if (candidate.kind() == v1::CANDIDATE_KIND_UNSPECIFIED)
    candidate.set_kind(v1::CANDIDATE_KIND_PROGRAM);
  if (candidate.suffix().empty()) {
    candidate.set_suffix(DefaultSuffix(candidate));
  } else if (!absl::StartsWith(candidate.suffix(), ".")) {
    candidate.set_suffix("." + candidate.suffix());
  }

  v1::Objective& objective = *problem.mutable_objective();
  if (objective.metric().empty()) objective.set_metric("score");
  if (objective.goal() == v1::GOAL_UNSPECIFIED) objective.set_goal(v1::GOAL_MAXIMIZE);

  for (int i = 0; i < problem.stages_size(); ++i) FillStage(i, *problem.mutable_stages(i));
  FillGenerators(problem);
  if (problem.search().policy().empty()) problem.mutable_search()->set_policy("auto");
  if (problem.budget().ByteSizeLong() == 0) problem.mutable_budget()->set_candidates(100);
  problem.mutable_stop();
  std::sort(problem.mutable_files()->pointer_begin(), problem.mutable_files()->pointer_end(),
            [](const v1::File* a, const v1::File* b) { return a->path() < b->path(); });
}

}  // namespace coppice

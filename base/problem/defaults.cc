#include "base/problem/defaults.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/problem/bundle.h"
#include "base/problem/cascade.h"
#include "base/problem/command.h"
#include "base/problem/models.h"
#include "base/problem/recipes.h"
#include "base/problem/selection_defaults.h"
#include "base/problem/selectors.h"
#include "base/times.h"

namespace coppice {
namespace {

std::string DefaultSuffix(const v1::CandidateSettings& candidate) {
  if (candidate.kind() == v1::CANDIDATE_KIND_PATCH) return ".diff";
  if (!candidate.seeds().empty()) return std::filesystem::path(candidate.seeds(0)).extension();
  if (candidate.kind() == v1::CANDIDATE_KIND_TEXT) return ".txt";
  return candidate.kind() == v1::CANDIDATE_KIND_JSON ? ".json" : ".py";
}

// A model that is not named is the first generator's, with its prices and endpoint.
void FillModel(const v1::Problem& problem, v1::Model& model) {
  const auto first = std::ranges::find_if(problem.generators(), &v1::Generator::has_model);
  if (!model.name().empty() || first == problem.generators().end()) return FillModelDefaults(model);
  v1::Model own = first->model();
  own.clear_temperature();
  own.clear_top_p();
  if (model.has_max_tokens() || model.has_max_completion_tokens()) {
    own.clear_max_tokens();
    own.clear_max_completion_tokens();
  }
  own.MergeFrom(model);
  FillModelDefaults(model = own);
}

void FillRubric(v1::Rubric& rubric) {
  if (rubric.reviews() == 0) rubric.set_reviews(1);
  for (v1::Dimension& dimension : *rubric.mutable_dimensions()) {
    if (rubric.dimensions_size() == 1) dimension.set_north_star(true);
    if (!dimension.has_weight()) dimension.set_weight(1);
    if (!dimension.has_floor()) dimension.set_floor(dimension.north_star() ? 0.5 : 0);
    for (v1::RubricField& field : *dimension.mutable_fields()) {
      if (!field.has_weight()) field.set_weight(1);
    }
  }
}

void FillMemory(const v1::Problem& problem, v1::MemorySettings& memory) {
  if (memory.namespace_().empty()) memory.set_namespace_(problem.name());
  if (!memory.has_recall()) memory.set_recall(8);
  if (!memory.has_advice()) return;
  if (memory.advice().every() == 0) memory.mutable_advice()->set_every(25);
}

bool MentionsDivergence(const v1::StopRules& rules) {
  return rules.has_divergence() || std::ranges::any_of(rules.any(), MentionsDivergence) ||
         std::ranges::any_of(rules.all(), MentionsDivergence);
}

void FillStage(int index, v1::Stage& stage) {
  if (stage.name().empty()) stage.set_name(absl::StrCat("stage-", index + 1));
  if (stage.result() == v1::RESULT_KIND_UNSPECIFIED) stage.set_result(v1::RESULT_KIND_FILE);
  if (stage.has_rubric()) FillRubric(*stage.mutable_rubric());
  if (stage.has_regression()) {
    if (stage.regression().runs() == 0) stage.mutable_regression()->set_runs(2);
    if (!stage.has_doubtful()) stage.set_doubtful(true);
  }
  if (stage.has_python() && stage.python().interpreter().empty())
    stage.mutable_python()->set_interpreter("python3");
  if (IsSandboxed(stage)) FillLimits(stage);
}

// A patch that could change what a stage runs could pass that stage by saying so.
void FixScripts(v1::Problem& problem) {
  std::set<std::string> scripts;
  for (const v1::Stage& stage : problem.stages()) {
    scripts.merge(FilesRunBy(stage.command()));
    scripts.merge(FilesRunBy(stage.produce()));
    scripts.insert(FileOf(stage.python()));
  }
  for (v1::File& file : *problem.mutable_files()) {
    if (scripts.contains(file.path()) &&
        !MatchesAny(problem.repository().unprotected(), file.path()))
      file.set_fixed(true);
  }
}

std::string UsualName(const v1::Generator& generator) {
  if (generator.has_model()) return generator.model().name();
  if (generator.has_command()) return "command";
  if (generator.has_mutate()) return "mutate";
  return generator.has_manual() ? "manual" : generator.worker();
}

void FillGenerators(v1::Problem& problem) {
  absl::flat_hash_map<std::string, int> uses;
  for (v1::Generator& generator : *problem.mutable_generators()) {
    if (!generator.has_timeout() && generator.has_command())
      *generator.mutable_timeout() = ToProto(absl::Hours(1));
    if (generator.has_agent() && generator.agent().steps() == 0)
      generator.mutable_agent()->set_steps(30);
    if (!generator.has_weight()) generator.set_weight(1);
    if (!generator.name().empty()) continue;
    const std::string name = UsualName(generator);
    const int use = ++uses[name];
    generator.set_name(use == 1 ? name : absl::StrCat(name, "-", use));
  }
}

// The further ones go to the end, so that a mistake is still found at the index that it has in the
// file.
void SplitByTemperature(v1::Problem& problem) {
  for (int i = 0, listed = problem.generators_size(); i < listed; ++i) {
    v1::Generator whole = problem.generators(i);
    const auto temperatures = std::exchange(*whole.mutable_temperatures(), {});
    if (!whole.has_model() || whole.model().has_temperature() ||
        temperatures.size() > kMaxTemperatures)
      continue;
    for (int k = 0; k < temperatures.size(); ++k) {
      v1::Generator& part = (k == 0 ? *problem.mutable_generators(i) : *problem.add_generators()) =
          whole;
      part.set_name(absl::StrCat(whole.name(), "@", temperatures[k]));
      part.set_weight(whole.weight() / temperatures.size());
      part.mutable_model()->set_temperature(temperatures[k]);
    }
  }
}

void FillSearch(const v1::Problem& problem, v1::SearchSettings& search) {
  if (search.policy().empty()) {
    search.set_policy(!problem.objective().others().empty() ? "pareto"
                      : !search.features().empty()          ? "map_elites"
                      : IsEnsemble(problem)                 ? "best_of_n"
                                                            : "auto");
  }
  if (search.mixture() == v1::MIXTURE_UNSPECIFIED) search.set_mixture(v1::MIXTURE_WEIGHTS);
  v1::Proximity& proximity = *search.mutable_proximity();
  if (proximity.near() == 0) proximity.set_near(proximity.has_embeddings() ? 0.9 : 0.8);
  if (!search.has_exploration()) search.set_exploration(1);
  if (search.islands() == 0) search.set_islands(4);
  if (search.reset_interval() == 0)
    search.set_reset_interval(25 * std::clamp(search.islands(), 1, 100));
  if (search.migration_interval() == 0) search.set_migration_interval(20);
  if (search.features().empty() && search.policy() == "map_elites") {
    search.add_features()->set_metric("size");
    search.add_features()->set_metric("drift");
  }
  for (v1::Feature& feature : *search.mutable_features()) {
    if (feature.bins() == 0) feature.set_bins(10);
  }
}

void FillPrompt(v1::PromptSettings& prompt) {
  if (!prompt.has_inspirations()) prompt.set_inspirations(2);
  if (!prompt.has_ancestors()) prompt.set_ancestors(0);
  if (!prompt.has_siblings()) prompt.set_siblings(3);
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

  for (v1::Generator& generator : *problem.mutable_generators()) {
    if (generator.has_model()) FillModelDefaults(*generator.mutable_model());
    ExpandRecipe(candidate.kind(), generator);
  }
  for (int i = 0; i < problem.stages_size(); ++i) FillStage(i, *problem.mutable_stages(i));
  for (v1::Model* model : JudgeModels(problem)) FillModel(problem, *model);
  FillSelectionDefaults(problem);
  if (candidate.kind() == v1::CANDIDATE_KIND_PATCH) FixScripts(problem);
  FillGenerators(problem);
  SplitByTemperature(problem);
  FillSearch(problem, *problem.mutable_search());
  FillPrompt(*problem.mutable_prompt());
  v1::ApproachSettings& approaches = *problem.mutable_approaches();
  if (approaches.distinct() > 0 && approaches.patience() == 0) approaches.set_patience(20);
  if (problem.budget().ByteSizeLong() == 0) problem.mutable_budget()->set_candidates(100);
  v1::StopRules& stop = *problem.mutable_stop();
  if (problem.search().policy() == "refine" && !MentionsDivergence(stop)) stop.set_divergence(true);
  FillMemory(problem, *problem.mutable_memory());
  std::sort(problem.mutable_files()->pointer_begin(), problem.mutable_files()->pointer_end(),
            [](const v1::File* a, const v1::File* b) { return a->path() < b->path(); });
}

void FillLimits(v1::Stage& stage) {
  if (!stage.has_timeout()) *stage.mutable_timeout() = ToProto(absl::Minutes(5));
  if (stage.memory_bytes() == 0) stage.set_memory_bytes(4 * kGiB);
  if (stage.processes() == 0) stage.set_processes(256);
  if (stage.max_output_bytes() == 0) stage.set_max_output_bytes(kGiB);
}

}  // namespace coppice

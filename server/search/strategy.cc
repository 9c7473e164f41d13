#include "server/search/strategy.h"

#include <cmath>
#include <map>

#include "base/failure.h"
#include "base/limits.h"
#include "base/problem/approach.h"

namespace coppice {
namespace {

Node::Outcome OutcomeOf(const v1::Candidate& candidate) {
  if (candidate.has_score()) return Node::Outcome::kPassed;
  if (candidate.status() == v1::CANDIDATE_STATUS_PARTIAL) return Node::Outcome::kPartial;
  return ComesFromStage(candidate.failure().kind()) ? Node::Outcome::kFailed
                                                    : Node::Outcome::kUnusable;
}

}  // namespace

Strategy::Strategy(storage::Reader& reader, int64_t problem_id, const v1::Problem& problem)
    : problem_(problem), chooser_(Chooser::For(problem)) {
  if (chooser_ == nullptr) {
    throw storage::StorageError(absl::StrCat("the problem `", problem.name(), "` uses the policy `",
                                             problem.search().policy(),
                                             "`, which needs a newer Coppice"));
  }
  for (const std::string& label : problem.approaches().banned())
    forbidden_.insert(ApproachKey(label));
  for (const stored::Approach& closed : reader.BestApproaches(problem_id, false))
    forbidden_.insert(ApproachKey(closed.approach().name()));
  reader.Replay(problem_id, [&](const v1::Candidate& candidate) { Observe(candidate); });
}

void Strategy::Observe(const v1::Candidate& settled) {
  const Node node = NodeOf(settled);
  chooser_->Observe(node, node.passed() ? TraitsOf(settled) : Traits());
  if (problem_.search().mixture() == v1::MIXTURE_BANDIT) bandit_.Observe(settled);
}

bool Strategy::IsGain(const v1::Candidate& passed) const {
  const Node& parent = chooser_->history()[passed.parent_ids().empty() ? 0 : passed.parent_ids(0)];
  return parent.outcome == Node::Outcome::kFailed || parent.outcome == Node::Outcome::kPartial ||
         FitnessOf(problem_.objective(), passed) > parent.fitness;
}

Node Strategy::NodeOf(const v1::Candidate& candidate) const {
  const v1::Expansion& expansion = candidate.expansion();
  const v1::Objective& objective = problem_.objective();
  Node node = {.id = candidate.id(),
               .outcome = OutcomeOf(candidate),
               .made_by = expansion.operator_(),
               .seed = candidate.origin() == v1::ORIGIN_SEED,
               .size_bytes = static_cast<int32_t>(candidate.size_bytes()),
               .novelty = NoveltyIn(candidate.neighbourhood().crowd())};
  if (!candidate.parent_ids().empty() && node.made_by != v1::OPERATOR_DRAFT)
    node.parent_id = candidate.parent_ids(0);
  if (expansion.parent_ids_size() > 1) node.second_parent_id = expansion.parent_ids(1);
  if (expansion.policy() == problem_.search().policy()) {
    node.population = expansion.population();
    node.epoch = expansion.epoch();
    node.detour = expansion.detour();
  }
  if (node.passed()) {
    node.fitness = FitnessOf(objective, candidate);
  } else if (candidate.metrics().contains(objective.metric()) &&
             node.outcome != Node::Outcome::kUnusable) {
    node.fitness = {Oriented(objective.goal(), candidate.metrics().at(objective.metric()))};
  }
  if (!forbidden_.empty() && forbidden_.contains(ApproachKey(candidate.approach())))
    node.outcome = Node::Outcome::kUnusable;
  return node;
}

Traits Strategy::TraitsOf(const v1::Candidate& passed) {
  const v1::Goal goal = problem_.objective().goal();
  Traits traits;
  for (const v1::Feature& feature : problem_.search().features())
    traits.features.push_back(MetricOf(passed, feature.metric()).value_or(std::nan("")));
  traits.objectives = {Oriented(goal, passed.score())};
  for (const v1::Criterion& other : problem_.objective().others())
    traits.objectives.push_back(MeritOf(other, passed));
  // By name, since the order of a proto's map differs from one process to the next.
  for (const auto& [name, value] :
       std::map<std::string, double>(passed.cases().begin(), passed.cases().end())) {
    if (case_indexes_.size() == kMaxCases && !case_indexes_.contains(name)) continue;
    const size_t index = case_indexes_.try_emplace(name, case_indexes_.size()).first->second;
    traits.cases.resize(std::max(traits.cases.size(), index + 1), kWorst);
    traits.cases[index] = Oriented(goal, value);
  }
  return traits;
}

}  // namespace coppice

#include "server/search/strategy.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/limits.h"
#include "base/problem/approach.h"
#include "base/problem/cascade.h"

namespace coppice {

Strategy::Strategy(storage::Reader& reader, const stored::Progress& progress,
                   const v1::Problem& problem)
    : problem_(problem),
      chooser_(Chooser::For(problem)),
      forgiven_through_(progress.forgiven_through()) {
  if (chooser_ == nullptr) {
    throw storage::StorageError(absl::StrCat("the problem `", problem.name(), "` uses the policy `",
                                             problem.search().policy(),
                                             "`, which needs a newer Coppice"));
  }
  for (const std::string& label : problem.approaches().banned())
    forbidden_.insert(ApproachKey(label));
  for (const stored::Approach& closed : reader.BestApproaches(progress.problem_id(), false))
    forbidden_.insert(ApproachKey(closed.approach().name()));
  reader.Replay(progress.problem_id(),
                [&](v1::Candidate candidate) { Observe(BeforeAudit(std::move(candidate))); });
}

void Strategy::Observe(const v1::Candidate& settled) {
  const Step step = StepOf(problem_, settled);
  const Node node = NodeOf(settled, step);
  chooser_->Observe(node, node.passed() ? TraitsOf(settled) : Traits(), step,
                    settled.id() <= forgiven_through_);
  if (!step.seed) ++results_;
  if (settled.has_score() && (records_.empty() || step.fitness.score > records_.back().second))
    records_.emplace_back(results_, step.fitness.score);
  if (problem_.search().mixture() == v1::MIXTURE_BANDIT) bandit_.Observe(settled);
}

bool Strategy::IsGain(const v1::Candidate& passed) const {
  const Node& parent = chooser_->history()[passed.parent_ids().empty() ? 0 : passed.parent_ids(0)];
  return parent.outcome == Node::Outcome::kFailed || parent.outcome == Node::Outcome::kPartial ||
         FitnessOf(problem_.objective(), passed) > parent.fitness;
}

std::optional<double> Strategy::BestBefore(int64_t candidates) const {
  const auto later = std::ranges::upper_bound(records_, results_ - candidates, {},
                                              [](const auto& record) { return record.first; });
  return later == records_.begin() ? std::nullopt : std::optional(std::prev(later)->second);
}

v1::Convergence Strategy::Diagnose(int population) const {
  return chooser_->recovery().monitor(population).Report(BestBefore(0).value_or(kWorst));
}

Node Strategy::NodeOf(const v1::Candidate& candidate, const Step& step) const {
  const v1::Expansion& expansion = candidate.expansion();
  Node node = {.id = candidate.id(),
               .parent_id = step.parent_id,
               .outcome = step.outcome,
               .fitness = step.fitness,
               .made_by = expansion.operator_(),
               .seed = step.seed,
               .size_bytes = static_cast<int32_t>(candidate.size_bytes()),
               .novelty = NoveltyIn(candidate.neighbourhood().crowd())};
  if (expansion.parent_ids_size() > 1) node.second_parent_id = expansion.parent_ids(1);
  if (expansion.policy() == problem_.search().policy()) {
    node.population = expansion.population();
    node.epoch = expansion.epoch();
    node.detour = expansion.detour();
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

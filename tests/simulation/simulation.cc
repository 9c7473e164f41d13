#include "tests/simulation/simulation.h"

#include <cmath>
#include <numeric>

#include "absl/random/distributions.h"
#include "base/problem/defaults.h"

namespace coppice::simulation {

v1::Problem ProblemFor(const std::string& policy) {
  v1::Problem problem;
  problem.mutable_search()->set_policy(policy);
  for (const char* name : {"first", "second"})
    problem.mutable_search()->add_features()->set_metric(name);
  FillDefaults(problem);
  return problem;
}

Simulation::Simulation(const v1::Problem& problem, const Family& family, int64_t seed,
                       int in_flight, int64_t calls)
    : random_(seed),
      landscape_(family.draw(random_)),
      model_(random_),
      chooser_(Chooser::For(problem)),
      most_in_flight_(in_flight),
      calls_left_(calls) {}

void Simulation::Begin() { Settle({}, {landscape_.start, landscape_.start}); }

void Simulation::Step() {
  for (; calls_left_ > 0 && in_flight_.size() < most_in_flight_ && chooser_->IsReady();
       --calls_left_) {
    const double end = now_ + std::exp(absl::Gaussian(random_, 0.0, 0.5));
    chooser_->Start(in_flight_.emplace(end, Choose(*chooser_, random_))->second);
  }
  const auto call = in_flight_.extract(in_flight_.begin());
  const v1::Expansion& expansion = call.mapped();
  now_ = call.key();
  std::vector<const Program*> others;
  for (int i = 1; i < expansion.parent_ids_size(); ++i)
    others.push_back(&programs_[expansion.parent_ids(i)]);
  for (const int64_t id : expansion.inspiration_ids()) others.push_back(&programs_[id]);
  // A draft is shown the seed.
  Settle(expansion, model_.Answer(expansion, programs_[std::max<int64_t>(ParentOf(expansion), 1)],
                                  others, random_));
}

v1::Expansion Simulation::Choose(const Chooser& chooser, Random& random) const {
  return chooser.Next({random, static_cast<double>(calls_left_)}, [&](int64_t a, int64_t b) {
    const Point& first = programs_[a].point;
    const double shared = std::inner_product(first.begin(), first.end(), programs_[b].point.begin(),
                                             0.0, std::plus<>(), std::equal_to<>());
    return shared / (2 * static_cast<double>(first.size()) - shared);
  });
}

double Simulation::Progress() const {
  const double start = landscape_.rate(landscape_.start).score;
  return (best_score_ - start) / (1 - start);
}

void Simulation::Settle(const v1::Expansion& expansion, Program program) {
  Node node = {.id = std::ssize(programs_),
               .parent_id = ParentOf(expansion),
               .second_parent_id = expansion.parent_ids_size() > 1 ? expansion.parent_ids(1) : 0,
               .made_by = expansion.operator_(),
               .population = expansion.population(),
               .epoch = expansion.epoch(),
               .detour = expansion.detour(),
               .seed = programs_.size() == 1,
               .size_bytes = 100};
  Traits traits;
  const bool is_new = seen_.emplace(program.point, program.broken).second;
  if (is_new) node.outcome = program.broken ? Node::Outcome::kFailed : Node::Outcome::kPassed;
  if (node.passed()) {
    const Rating rating = landscape_.rate(program.point);
    best_score_ = std::max(best_score_, rating.score);
    node.fitness = {distort(rating.score)};
    traits = {{program.point[0], program.point[1]}, {node.fitness.score}, rating.cases};
  }
  programs_.push_back(std::move(program));
  if (!node.seed) chooser_->Stop(expansion);
  chooser_->Observe(node, traits);
  observations_.push_back({node, std::move(traits)});
}

}  // namespace coppice::simulation

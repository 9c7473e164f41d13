#pragma once

#include <map>
#include <random>
#include <set>

#include "base/problem/defaults.h"
#include "server/policies/chooser.h"
#include "tests/support.h"

namespace coppice {

// Grows a tree by hand, for one chooser.
class Gardener {
 public:
  // `settings` is a Problem in text format.
  explicit Gardener(const std::string& policy, const std::string& settings = "") {
    auto problem = Proto<v1::Problem>(settings);
    problem.mutable_search()->set_policy(policy);
    FillDefaults(problem);
    chooser = Chooser::For(problem);
  }

  v1::Expansion Next() { return chooser->Next({random_, calls_left}, likeness); }

  int64_t Seed(Node::Outcome outcome) { return Add({.outcome = outcome, .seed = true}); }
  int64_t Seed(double score, const Traits& traits = {}) {
    return Add({.outcome = Node::Outcome::kPassed, .fitness = {score}, .seed = true}, traits);
  }
  int64_t Answer(const v1::Expansion& asked, Node::Outcome outcome) {
    return Add(ChildOf(asked, outcome));
  }
  int64_t Answer(const v1::Expansion& asked, double score, const Traits& traits = {}) {
    Node node = ChildOf(asked, Node::Outcome::kPassed);
    node.fitness = {score};
    return Add(node, traits);
  }

  int64_t Add(Node node, Traits traits = {}) {
    node.id = ++last_id_;
    if (node.size_bytes == 0) node.size_bytes = 100;
    if (traits.objectives.empty()) traits.objectives = {node.fitness.score};
    if (traits.features.empty()) traits.features = {0, 0};
    chooser->Observe(node, traits);
    return node.id;
  }

  // How often each node is the parent, in so many choices.
  std::map<int64_t, int> Parents(int choices = 1000) {
    std::map<int64_t, int> counts;
    for (int i = 0; i < choices; ++i) ++counts[ParentOf(Next())];
    return counts;
  }

  std::set<int64_t> Members(size_t group = 0) const {
    std::set<int64_t> ids;
    const std::vector<Group> groups = chooser->Groups();
    for (const v1::Member& member : groups.at(group).members) ids.insert(member.candidate_id());
    return ids;
  }

  std::unique_ptr<Chooser> chooser;
  double calls_left = 1e6;
  double (*likeness)(int64_t, int64_t) = [](int64_t, int64_t) { return 0.0; };

 private:
  static Node ChildOf(const v1::Expansion& asked, Node::Outcome outcome) {
    return {.parent_id = ParentOf(asked),
            .outcome = outcome,
            .second_parent_id = asked.parent_ids_size() > 1 ? asked.parent_ids(1) : 0,
            .made_by = asked.operator_(),
            .population = asked.population(),
            .epoch = asked.epoch(),
            .detour = asked.detour()};
  }

  std::mt19937_64 random_{1};
  int64_t last_id_ = 0;
};

}  // namespace coppice

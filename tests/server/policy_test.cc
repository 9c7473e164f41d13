#include "server/policies/policy.h"

#include <cmath>
#include <random>
#include <set>

#include "tests/support.h"

namespace coppice {
namespace {

Node Passed(int64_t id, int64_t parent, double score) {
  return {id, parent, Node::Outcome::kPassed, {score}};
}

class PolicyTest : public testing::TestWithParam<std::string> {
 protected:
  int64_t NextParent() { return policy_->Next(random_).parent_ids(0); }

  std::unique_ptr<Policy> policy_ = MakePolicy(GetParam());
  std::mt19937_64 random_{1};
};

TEST_P(PolicyTest, DraftsThenRepairsThenImproves) {
  policy_->Observe({1, 0, Node::Outcome::kUnusable});
  EXPECT_TRUE(policy_->Next(random_).parent_ids().empty());
  policy_->Observe({2, 0, Node::Outcome::kFailed});
  EXPECT_EQ(NextParent(), 2);
  policy_->Observe(Passed(3, 2, -1e300));
  EXPECT_EQ(NextParent(), 3);
}

TEST_P(PolicyTest, WorkInFlightSpreadsOut) {
  for (int id = 1; id <= 20; ++id) policy_->Observe(Passed(id, 0, id));
  std::set<int64_t> parents;
  std::vector<v1::Expansion> in_flight;
  for (int i = 0; i < 16; ++i) {
    policy_->Start(in_flight.emplace_back(policy_->Next(random_)));
    parents.insert(in_flight.back().parent_ids(0));
  }
  EXPECT_GT(parents.size(), 1U);
  for (const v1::Expansion& expansion : in_flight) policy_->Stop(expansion);
  EXPECT_EQ(NextParent(), 20);
}

INSTANTIATE_TEST_SUITE_P(All, PolicyTest, testing::ValuesIn(PolicyNames()));

// The policy scans only the top ranks. This works the formula out for every node.
TEST(FlatUcb, ChoosesAsTheFormulaDoesWhateverTheScale) {
  for (const double scale : {1e-300, 1.0, 1e290}) {
    const auto policy = MakePolicy("flat_ucb");
    std::mt19937_64 random(7);
    std::vector<Node> nodes = {{}};
    std::vector<double> visits = {0};
    for (int64_t id = 1, parent = 0; id <= 300; ++id) {
      policy->Observe(
          nodes.emplace_back(Passed(id, parent, scale * std::normal_distribution()(random))));
      visits.push_back(0);
      for (int64_t at = id; at != 0; at = nodes[at].parent_id) ++visits[at];
      const double total = std::accumulate(visits.begin(), visits.end(), 0.0);
      const auto n = static_cast<double>(id);
      const auto bound = [&](const Node& node) {
        const auto rank = std::count_if(nodes.begin() + 1, nodes.end(), [&](const Node& other) {
          return other.fitness < node.fitness;
        });
        return static_cast<double>(rank) / std::max(n - 1, 1.0) +
               std::sqrt(total) / (n * (1 + visits[node.id]));
      };
      parent = policy->Next(random).parent_ids(0);
      for (int64_t other = 1; other <= id && id % 20 == 0; ++other)
        ASSERT_GE(bound(nodes[parent]) + 1e-12, bound(nodes[other]));
    }
  }
}

}  // namespace
}  // namespace coppice

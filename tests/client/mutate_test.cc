#include <re2/re2.h>

#include <set>

#include "base/source/markers.h"
#include "client/worker/generators/generators.h"
#include "tests/support.h"

namespace coppice {
namespace {

v1::Brief MutationBrief(const std::string& parent) {
  auto brief = Proto<v1::Brief>("suffix: '.py' parents {id: 1}");
  brief.mutable_parents(0)->set_content(parent);
  return brief;
}

TEST(Mutate, ChangesOnlyCodeInsideTheMarkersAndKeepsTypes) {
  const std::string parent =
      "a = 1\n# EVOLVE-BLOCK-START\nx2 = f(3, -0.5, '7') + y  # 9\n# EVOLVE-BLOCK-END\n";
  std::set<std::string> children;
  for (int seed = 0; seed < 300; ++seed) {
    const std::string child = GenerateByMutation(MutationBrief(parent), seed).proposal().content();
    ASSERT_TRUE(CheckMarkers(parent, child).ok() && child != parent) << child;
    ASSERT_TRUE(
        RE2::PartialMatch(child, R"(\nx2 = f\(-?\d+, -?[\d]+[.e][-+e\d]+, '7'\) [-+] y  # 9\n)"))
        << child;
    ASSERT_EQ(GenerateByMutation(MutationBrief(parent), seed).proposal().content(), child);
    children.insert(child);
  }
  EXPECT_GT(children.size(), 150U);
}

TEST(Mutate, CrossingTakesWhatTheDonorChanged) {
  v1::Brief brief = MutationBrief("x = [5, 1, 1]\n");
  brief.add_parents()->set_content("x = [1, 1, 7]\n");
  brief.set_second_parent_base("x = [1, 1, 1]\n");
  int merged = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const v1::Proposal child = GenerateByMutation(brief, seed).proposal();
    EXPECT_EQ(child.technique(), "cross");
    merged += RE2::FullMatch(child.content(), R"(x = \[5, .*, 7\]\n)") ? 1 : 0;
  }
  EXPECT_GT(merged, 10);
  brief.mutable_parents(1)->set_content("y = 3\n");
  EXPECT_EQ(GenerateByMutation(brief, 0).proposal().technique(), "mutate");
}

TEST(Mutate, SaysWhenThereIsNothingToChange) {
  EXPECT_THAT(GenerateByMutation(MutationBrief("name = 'x'\n"), 0).fault().message(),
              HasSubstr("--model"));
}

}  // namespace
}  // namespace coppice

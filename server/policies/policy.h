#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "absl/random/bit_gen_ref.h"
#include "absl/strings/str_cat.h"
#include "coppice/v1/population.pb.h"
#include "coppice/v1/search_settings.pb.h"
#include "server/convergence/repair_odds.h"
#include "server/policies/node.h"

namespace coppice {

// What one choice may depend on, besides the history.
struct Turn {
  absl::BitGenRef random;
  // How many more calls the budget is likely to allow.
  double calls_left = std::numeric_limits<double>::infinity();
};

// A population. Its members need only their ids and places, and may be in any order.
struct Group {
  std::string name;
  std::string state;
  // Its `Expansion.population`.
  int number = 0;
  std::vector<v1::Member> members;

  v1::Member& Add(int64_t id, const std::string& place = "") {
    v1::Member& member = members.emplace_back();
    member.set_candidate_id(id);
    member.set_place(place);
    return member;
  }
};

// Chooses parents. It stores nothing: it sees candidates in the order that they settled, live and
// on reload alike, so a resumed search chooses as an unbroken one would. When a past node changes,
// as by a new score or a ban, a new policy is shown the revised history. So it must make sense of
// any history, also one that it would not have chosen.
class Policy {
 public:
  virtual ~Policy() = default;

  // The history already holds the node.
  virtual void Observe(const Node& node, const Traits& traits) = 0;
  // Sets the parents, the reason and the population, and as inspirations a shortlist, the most
  // wanted first. It may leave the operator to its caller. No parent asks for a draft.
  virtual v1::Expansion Next(const Turn& turn) const = 0;
  // `change` is 1 when an expansion starts, and -1 when it has a result or is abandoned.
  virtual void CountInFlight(const v1::Expansion& expansion, int change) = 0;
  // One of them holds a node as good as the best.
  virtual std::vector<Group> Groups() const = 0;

  // Whether it deals with failed and partial nodes by itself. If not, `Next` is called only once a
  // node has passed.
  virtual bool TakesUnfinished() const { return false; }
  // False while it must see a result before it can choose.
  virtual bool IsReady() const { return true; }
};

// What a policy is made from. All of it outlives the policy.
struct Setup {
  const v1::SearchSettings& settings;
  const History& history;
  const RepairOdds& odds;
};

// Sorted.
std::vector<std::string> PolicyNames();
// Null for an unknown name.
std::unique_ptr<Policy> MakePolicy(const Setup& setup);

// A `parent` of 0 stands for none.
template <typename... Parts>
v1::Expansion Expand(int64_t parent, const Parts&... reason) {
  v1::Expansion expansion;
  if (parent != 0) expansion.add_parent_ids(parent);
  expansion.set_reason(absl::StrCat(reason...));
  return expansion;
}

// 0 for a draft, whose parent only shows it the form.
inline int64_t ParentOf(const v1::Expansion& expansion) {
  return expansion.parent_ids().empty() || expansion.operator_() == v1::OPERATOR_DRAFT
             ? 0
             : expansion.parent_ids(0);
}

// Adds the best few, in a random order, to the expansion's shortlist.
void Shortlist(const Ranking& ranking, absl::BitGenRef random, v1::Expansion& expansion);

}  // namespace coppice

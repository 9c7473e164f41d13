#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/random/bit_gen_ref.h"
#include "base/problem/objective.h"
#include "coppice/v1/candidate.pb.h"

namespace coppice {

// What a policy knows of a settled candidate.
struct Node {
  enum class Outcome {
    kPassed,
    // A stage failed it. It can be repaired.
    kFailed,
    // A duplicate, or an answer that could not be used. It is never a parent.
    kUnusable,
  };

  int64_t id = 0;
  // 0 for a root. The parent may be observed after its child.
  int64_t parent_id = 0;
  Outcome outcome = Outcome::kUnusable;
  // When it passed.
  Fitness fitness;
};

// Chooses what to generate next. It stores nothing: it sees candidates in the order that they
// settled, live and on reload alike, so a resumed search chooses as an unbroken one would.
class Policy {
 public:
  virtual ~Policy() = default;

  virtual void Observe(const Node& node) = 0;
  // Sets the parents, inspirations and reason. No parent asks for a draft from nothing.
  virtual v1::Expansion Next(absl::BitGenRef random) const = 0;
  // An expansion is in flight from `Start` to `Stop`, and counts as a visit meanwhile.
  virtual void Start(const v1::Expansion& expansion) = 0;
  virtual void Stop(const v1::Expansion& expansion) = 0;
};

std::vector<std::string> PolicyNames();
// Null for an unknown name.
std::unique_ptr<Policy> MakePolicy(const std::string& name);

}  // namespace coppice

#pragma once

#include <string>
#include <vector>

#include "coppice/v1/problem.pb.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

inline constexpr char kBuiltinCommand[] = "builtin:command";
inline constexpr char kBuiltinModel[] = "builtin:model";
// No worker gets such a task, whatever it offers.
inline constexpr char kByPerson[] = "builtin:person";
inline constexpr char kBuiltinMutate[] = "builtin:mutate";

// What a worker's operator can let problems have. Each is the label `allow:` and this word.
inline const std::vector<std::string> kPermissions = {"commands", "endpoints", "env",
                                                      "gpus",     "network",   "paths"};
std::string PermissionLabel(const std::string& permission);

// Gives an offer that has no `names` those of `coppice worker`.
void OfferBuiltins(v1::Offer& offer);

// What a worker must offer to do one stage or generator.
struct Needs {
  v1::Role role = v1::ROLE_UNSPECIFIED;
  std::string problem;
  std::string space;
  std::string name;
  std::vector<std::string> labels;

  bool MetBy(const v1::Offer& offer) const;
  // As "a verify worker with --allow network".
  std::string Describe() const;
};

Needs NeedsOf(const v1::Problem& problem, const v1::Stage& stage);
Needs NeedsOf(const v1::Problem& problem, const v1::Generator& generator);
Needs NeedsOf(const v1::Problem& problem, const v1::Judge& judge);
// For a task that is one call of that model.
Needs NeedsOfJudge(const v1::Problem& problem, const v1::Model& model);

}  // namespace coppice

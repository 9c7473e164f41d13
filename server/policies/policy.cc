#include "server/policies/policy.h"

#include <map>

#include "server/policies/flat_ucb.h"

namespace coppice {
namespace {

const std::map<std::string, std::unique_ptr<Policy> (*)()> kPolicies = {
    {"auto", MakeFlatUcb},
    {"flat_ucb", MakeFlatUcb},
};

}  // namespace

std::vector<std::string> PolicyNames() {
  std::vector<std::string> names;
  names.reserve(kPolicies.size());
  for (const auto& [name, make] : kPolicies) names.push_back(name);
  return names;
}

std::unique_ptr<Policy> MakePolicy(const std::string& name) {
  const auto found = kPolicies.find(name);
  return found == kPolicies.end() ? nullptr : found->second();
}

}  // namespace coppice

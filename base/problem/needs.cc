#include "base/problem/needs.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/enums.h"
#include "base/problem/verification.h"

namespace coppice {
namespace {

constexpr absl::string_view kAllow = "allow:";

template <typename List>
bool Has(const List& list, const std::string& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

bool ShowsPaths(const v1::Stage& stage) {
  return !stage.paths().empty() || !stage.workdir().empty();
}

template <typename Model>
bool HasOwnEndpoint(const Model& model) {
  return !model.api_base().empty() || !model.api_key_env().empty();
}

Needs Bare(v1::Role role, const v1::Problem& problem, const std::string& name) {
  return {role, problem.name(), problem.memory().namespace_(), name, {}};
}

}  // namespace

void OfferBuiltins(v1::Offer& offer) {
  if (!offer.names().empty()) return;
  if (offer.role() != v1::ROLE_JUDGE) offer.add_names(kBuiltinCommand);
  if (offer.role() != v1::ROLE_VERIFY) offer.add_names(kBuiltinModel);
  if (offer.role() == v1::ROLE_GENERATE) offer.add_names(kBuiltinMutate);
}

std::string PermissionLabel(const std::string& permission) {
  return absl::StrCat(kAllow, permission);
}

bool Needs::MetBy(const v1::Offer& offer) const {
  return name != kByPerson && offer.role() == role && Has(offer.names(), name) &&
         (offer.problems().empty() || Has(offer.problems(), problem)) &&
         (offer.namespaces().empty() || Has(offer.namespaces(), space)) &&
         (!offer.only_labelled() ||
          std::ranges::any_of(
              labels, [](const std::string& label) { return !absl::StartsWith(label, kAllow); })) &&
         std::ranges::all_of(labels,
                             [&](const std::string& label) { return Has(offer.labels(), label); });
}

std::string Needs::Describe() const {
  std::string text = absl::StrCat("a ", Word(role), " worker");
  if (!absl::StartsWith(name, "builtin:")) absl::StrAppend(&text, " named `", name, "`");
  if (!labels.empty()) text += " with";
  for (absl::string_view label : labels) {
    const bool permission = absl::ConsumePrefix(&label, kAllow);
    absl::StrAppend(&text, permission ? " --allow " : " --label ", label);
  }
  return text;
}

Needs NeedsOfJudge(const v1::Problem& problem, const v1::Model& model) {
  Needs needs = Bare(v1::ROLE_JUDGE, problem, kBuiltinModel);
  if (HasOwnEndpoint(model)) needs.labels.push_back(PermissionLabel("endpoints"));
  return needs;
}

Needs NeedsOf(const v1::Problem& problem, const v1::Judge& judge) {
  Needs needs = NeedsOfJudge(problem, judge.model());
  if (!judge.has_model()) needs.name = judge.has_manual() ? kByPerson : judge.worker();
  if (judge.steps() > 0 && ShowsPaths(WorkshopFor(problem).stage()))
    needs.labels.push_back(PermissionLabel("paths"));
  return needs;
}

Needs NeedsOf(const v1::Problem& problem, const v1::Stage& stage) {
  if (stage.has_manual()) return Bare(v1::ROLE_VERIFY, problem, kByPerson);
  if (stage.has_rubric() || stage.has_tournament()) {
    Needs needs = stage.has_rubric() ? NeedsOfJudge(problem, stage.rubric().model())
                                     : NeedsOf(problem, stage.tournament().judge());
    needs.labels.insert(needs.labels.end(), stage.labels().begin(), stage.labels().end());
    return needs;
  }
  Needs needs =
      Bare(v1::ROLE_VERIFY, problem, stage.worker().empty() ? kBuiltinCommand : stage.worker());
  needs.labels.assign(stage.labels().begin(), stage.labels().end());
  const bool reads_variables =
      std::any_of(stage.env().begin(), stage.env().end(),
                  [](const std::string& entry) { return !absl::StrContains(entry, '='); });
  if (reads_variables) needs.labels.push_back(PermissionLabel("env"));
  if (stage.gpus() > 0) needs.labels.push_back(PermissionLabel("gpus"));
  if (stage.network()) needs.labels.push_back(PermissionLabel("network"));
  if (ShowsPaths(stage)) needs.labels.push_back(PermissionLabel("paths"));
  return needs;
}

Needs NeedsOf(const v1::Problem& problem, const v1::Generator& generator) {
  Needs needs = Bare(v1::ROLE_GENERATE, problem, generator.worker());
  if (generator.has_manual()) needs.name = kByPerson;
  if (generator.has_agent() && ShowsPaths(WorkshopFor(problem).stage()))
    needs.labels.push_back(PermissionLabel("paths"));
  if (generator.has_mutate()) needs.name = kBuiltinMutate;
  if (generator.has_command()) {
    needs.name = kBuiltinCommand;
    needs.labels.push_back(PermissionLabel("commands"));
  }
  if (generator.has_model()) needs.name = kBuiltinModel;
  if (HasOwnEndpoint(generator.model()) ||
      (!generator.has_worker() && HasOwnEndpoint(problem.search().proximity().embeddings())))
    needs.labels.push_back(PermissionLabel("endpoints"));
  return needs;
}

}  // namespace coppice

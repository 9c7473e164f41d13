#include "base/problem/selectors.h"

namespace coppice {

std::string NameOf(const v1::Selector& selector) {
  const auto* field = v1::Selector::descriptor()->FindFieldByNumber(selector.kind_case());
  return field == nullptr ? "" : field->name();
}

std::vector<std::string> SelectorNames() {
  const auto* kinds = v1::Selector::descriptor()->oneof_decl(0);
  std::vector<std::string> names(kinds->field_count());
  for (int i = 0; i < kinds->field_count(); ++i) names[i] = kinds->field(i)->name();
  return names;
}

const v1::Judge* JudgeOf(const v1::Selector& selector) {
  if (selector.has_vote()) return &selector.vote().judge();
  return selector.has_tournament() ? &selector.tournament().judge() : nullptr;
}

bool HasTrials(const v1::Selector& selector) {
  return !selector.has_score() && !selector.has_consensus();
}

std::vector<v1::Model*> JudgeModels(v1::Problem& problem) {
  std::vector<v1::Model*> models;
  const auto add = [&](v1::Judge* judge) {
    if (!judge->has_manual() && !judge->has_worker()) models.push_back(judge->mutable_model());
  };
  for (v1::Stage& stage : *problem.mutable_stages()) {
    if (stage.has_rubric()) models.push_back(stage.mutable_rubric()->mutable_model());
    if (stage.has_tournament()) add(stage.mutable_tournament()->mutable_judge());
    if (stage.regression().narrow()) models.push_back(stage.mutable_regression()->mutable_model());
  }
  for (v1::Selector& selector : *problem.mutable_selection()->mutable_by()) {
    if (selector.has_vote()) add(selector.mutable_vote()->mutable_judge());
    if (selector.has_tournament()) add(selector.mutable_tournament()->mutable_judge());
  }
  if (problem.memory().has_advice())
    models.push_back(problem.mutable_memory()->mutable_advice()->mutable_model());
  return models;
}

}  // namespace coppice

#include "server/search/dispatcher.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/times.h"

namespace coppice {

Dispatcher::Dispatcher(Dossier& dossier, TaskBoard& tasks, Tree& tree, const Ledger& ledger,
                       const StopRules& stop_rules)
    : dossier_(dossier), tasks_(tasks), tree_(tree), ledger_(ledger), stop_rules_(stop_rules) {
  ReadNeeds();
}

void Dispatcher::ReadNeeds() {
  const v1::Problem& problem = dossier_.problem;
  stage_needs_.clear();
  generator_needs_.clear();
  for (const v1::Stage& stage : problem.stages())
    stage_needs_.push_back(NeedsOf(problem.name(), stage));
  for (const v1::Generator& generator : problem.generators())
    generator_needs_.push_back(NeedsOf(problem.name(), generator));
}

const stored::Task* Dispatcher::Next(const v1::Offer& offer) {
  if (offer.role() == v1::ROLE_VERIFY) return NextVerification(offer);
  if (dossier_.progress.groundwork() > 0 || stop_rules_.ForGeneration()) return nullptr;
  const stored::Task* retry = NextRetry(offer);
  return retry != nullptr ? retry : NextExpansion(offer);
}

std::vector<std::string> Dispatcher::Unattended() const {
  std::vector<std::string> lines;
  const auto check = [&](const Needs& needs, absl::string_view what, const std::string& name) {
    if (dossier_.world.roster.SlotsFor(needs) == 0)
      lines.push_back(absl::StrCat(what, " `", name, "` needs ", needs.Describe()));
  };
  const v1::Problem& problem = dossier_.problem;
  for (int i = 0; i < problem.stages_size(); ++i)
    check(stage_needs_[i], "stage", problem.stages(i).name());
  for (int i = 0; i < problem.generators_size(); ++i)
    check(generator_needs_[i], "generator", problem.generators(i).name());
  return lines;
}

// Later stages first, so that candidates settle, and inform the policy, as soon as they can.
const stored::Task* Dispatcher::NextVerification(const v1::Offer& offer) const {
  for (int stage = dossier_.problem.stages_size() - 1; stage >= 0; --stage) {
    const stored::Task* task = tasks_.NextVerification(stage);
    if (task != nullptr && stage_needs_[stage].MetBy(offer)) return task;
  }
  return nullptr;
}

const stored::Task* Dispatcher::NextRetry(const v1::Offer& offer) const {
  if (!BudgetHasRoomBeside(tasks_.held_generations())) return nullptr;
  for (int i = 0; i < dossier_.problem.generators_size(); ++i) {
    const v1::Generator& generator = dossier_.problem.generators(i);
    const stored::Task* task = tasks_.NextGeneration(generator.name());
    if (task != nullptr && generator_needs_[i].MetBy(offer) && !IsResting(generator) &&
        ledger_.CanStart(generator))
      return task;
  }
  return nullptr;
}

// Generators take turns, so a quick one cannot use up the budget before a slow one has begun. One
// that has no worker, or is resting after a fault, misses its turn.
const stored::Task* Dispatcher::NextExpansion(const v1::Offer& offer) {
  if (!BudgetHasRoomBeside(tasks_.generations()) || !VerificationKeepsUp()) return nullptr;
  const int count = dossier_.problem.generators_size();
  for (int skipped = 0; skipped < count; ++skipped) {
    const int i = (dossier_.progress.turn() + skipped) % count;
    const v1::Generator& generator = dossier_.problem.generators(i);
    if (dossier_.world.roster.SlotsFor(generator_needs_[i]) == 0 || IsResting(generator)) continue;
    if (!generator_needs_[i].MetBy(offer) || !ledger_.CanStart(generator)) return nullptr;
    dossier_.progress.set_turn((i + 1) % count);
    return &tree_.Expand(generator.name());
  }
  return nullptr;
}

bool Dispatcher::IsResting(const v1::Generator& generator) const {
  const auto found = dossier_.progress.generators().find(generator.name());
  return found != dossier_.progress.generators().end() &&
         FromProto(found->second.retry_time()) > dossier_.world.now;
}

bool Dispatcher::BudgetHasRoomBeside(int64_t generations) const {
  const v1::Budget& budget = dossier_.problem.budget();
  return !budget.has_candidates() ||
         dossier_.summary().counts().generated() + generations < budget.candidates();
}

// With one slot of each role this lets one candidate be under way at a time, so every choice sees
// all earlier results and a run repeats exactly.
bool Dispatcher::VerificationKeepsUp() const {
  const Roster& roster = dossier_.world.roster;
  int64_t generating = 0;
  for (const Needs& needs : generator_needs_)
    generating = std::max(generating, roster.SlotsFor(needs));
  int64_t verifying = 1;
  for (const Needs& needs : stage_needs_) {
    const int64_t slots = roster.SlotsFor(needs);
    if (slots == 0 && tasks_.verifications() > 0) return false;
    verifying = std::max(verifying, slots);
  }
  return tasks_.generations() + tasks_.verifications() < generating + verifying - 1 &&
         tasks_.verifications() < 2 * verifying;
}

}  // namespace coppice

#include "server/search/dispatcher.h"

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "base/hash.h"
#include "base/times.h"

namespace coppice {

Dispatcher::Dispatcher(Dossier& dossier, TaskBoard& tasks, Tree& tree, const Ledger& ledger,
                       const StopRules& stop_rules, const Rounds& rounds)
    : dossier_(dossier),
      tasks_(tasks),
      tree_(tree),
      ledger_(ledger),
      stop_rules_(stop_rules),
      rounds_(rounds) {
  ReadNeeds();
}

void Dispatcher::ReadNeeds() {
  const v1::Problem& problem = dossier_.problem;
  stage_needs_.clear();
  generator_needs_.clear();
  for (const v1::Stage& stage : problem.stages()) stage_needs_.push_back(NeedsOf(problem, stage));
  for (const v1::Generator& generator : problem.generators())
    generator_needs_.push_back(NeedsOf(problem, generator));
  advice_needs_ = NeedsOfJudge(problem, problem.memory().advice().model());
}

const stored::Task* Dispatcher::Next(const v1::Offer& offer) {
  if (offer.role() != v1::ROLE_GENERATE) {
    const stored::Task* verification = NextVerification(offer);
    if (verification != nullptr || offer.role() == v1::ROLE_VERIFY) return verification;
  }
  if (offer.role() == v1::ROLE_JUDGE) {
    const stored::Task* judgement = tasks_.NextJudgement([&](const stored::Task& task) {
      return NeedsOf(dossier_.problem, task).MetBy(offer) && ledger_.CanStart(task);
    });
    if (judgement != nullptr) return judgement;
  }
  if (!MayGenerate()) return nullptr;
  if (offer.role() == v1::ROLE_JUDGE) return NextAdvice(offer);
  const stored::Task* retry = NextRetry(offer);
  return retry != nullptr ? retry : NextExpansion(offer);
}

std::vector<std::string> Dispatcher::Unattended() const {
  std::vector<std::string> lines;
  const auto check = [&](const Needs& needs, absl::string_view what, const std::string& name) {
    if (needs.name != kByPerson && dossier_.world.roster.SlotsFor(needs) == 0)
      lines.push_back(absl::StrCat(what, " `", name, "` needs ", needs.Describe()));
  };
  const v1::Problem& problem = dossier_.problem;
  for (int i = 0; i < problem.stages_size(); ++i)
    check(stage_needs_[i], "stage", problem.stages(i).name());
  for (int i = 0; i < problem.generators_size(); ++i)
    check(generator_needs_[i], "generator", problem.generators(i).name());
  if (problem.memory().has_advice()) check(advice_needs_, "the setting", "memory.advice");
  const stored::Task* judgement = tasks_.FindUrgent([&](const stored::Task& task) {
    return !IsForStage(task) && !task.has_manual() &&
           dossier_.world.roster.SlotsFor(NeedsOf(problem, task)) == 0;
  });
  if (judgement != nullptr)
    lines.push_back(absl::StrCat(DoerOf(problem, *judgement), " needs ",
                                 NeedsOf(problem, *judgement).Describe()));
  return lines;
}

void Dispatcher::OfferManualWork() {
  const auto& generators = dossier_.problem.generators();
  const int64_t manual = std::ranges::count_if(generators, &v1::Generator::has_manual);
  // With no other generator, each batch can build on all the results of the one before.
  if (manual == 0 || tasks_.generations().manual > 0 ||
      (manual == generators.size() && tasks_.verifications().open > 0) || !MayGenerate())
    return;
  for (const v1::Generator& generator : generators) {
    for (int i = 0; i < generator.manual().batch() && MayExpand(); ++i) {
      std::mt19937_64 random = NextRandom();
      Expand(generator, random);
    }
  }
}

bool Dispatcher::HasAutomaticWork() {
  if (tasks_.generations().held + tasks_.verifications().held > 0 ||
      tasks_.FindUrgent([](const stored::Task& task) { return !task.has_manual(); }) != nullptr)
    return true;
  for (int i = 0; i < dossier_.problem.stages_size() && !stop_rules_.AtOnce(); ++i) {
    if (tasks_.WaitingFor(i) > 0 && !ledger_.Shortfall(dossier_.problem.stages(i))) return true;
  }
  return !std::ranges::all_of(dossier_.problem.generators(), &v1::Generator::has_manual) &&
         MayGenerate() && (tasks_.generations().automatic() > 0 || MayExpand());
}

bool Dispatcher::MayGenerate() const {
  return dossier_.progress.groundwork() == 0 && !stop_rules_.AtOnce() &&
         !stop_rules_.ForGeneration();
}

bool Dispatcher::MayExpand() {
  const v1::Problem& problem = dossier_.problem;
  for (int i = 0; i < problem.stages_size(); ++i) {
    const v1::Stage& stage = problem.stages(i);
    const int batch = std::max(stage.manual().batch(), stage.tournament().judge().manual().batch());
    // Those on their way to it count too.
    if (batch > 0 && !stage.holdout() && !stage.has_round() &&
        tasks_.ManualIn(i) + tasks_.verifications().automatic() +
                tasks_.generations().automatic() >=
            batch)
      return false;
  }
  const int64_t most = problem.search().max_in_flight();
  return BudgetHasRoomBeside(tasks_.generations().open) && !rounds_.Holds() &&
         (most == 0 || tasks_.generations().open + tasks_.verifications().open < most) &&
         tree_.IsReady();
}

// Later stages first, so that candidates settle, and inform the policy, as soon as they can.
const stored::Task* Dispatcher::NextVerification(const v1::Offer& offer) const {
  const bool only_urgent = stop_rules_.AtOnce().has_value();
  const auto& progress = dossier_.progress.stages();
  for (int index = dossier_.problem.stages_size() - 1; index >= 0; --index) {
    const v1::Stage& stage = dossier_.problem.stages(index);
    const bool ready = !stage.has_regression() || (progress.contains(stage.name()) &&
                                                   !progress.at(stage.name()).baseline().empty());
    const stored::Task* task =
        ready ? tasks_.NextForStage(index, true) : tasks_.NextBaseline(index);
    if (task == nullptr && ready && !only_urgent) task = tasks_.NextForStage(index, false);
    if (task != nullptr && stage_needs_[index].MetBy(offer) && ledger_.CanStart(*task)) return task;
  }
  return nullptr;
}

bool Dispatcher::AdviceIsDue(const v1::Offer& offer) const {
  const v1::MemorySettings& memory = dossier_.problem.memory();
  const stored::AdviceProgress& advice = dossier_.progress.advice();
  return memory.has_advice() && advice.learnt() && advice.settled() >= memory.advice().every() &&
         advice_needs_.MetBy(offer) && ledger_.CanAdvise(UnderWay());
}

const stored::Task* Dispatcher::NextAdvice(const v1::Offer& offer) {
  if (!AdviceIsDue(offer)) return nullptr;
  stored::Progress& progress = dossier_.progress;
  progress.mutable_advice()->clear_learnt();
  progress.mutable_advice()->clear_settled();
  progress.set_last_task_id(progress.last_task_id() + 1);
  dossier_.dirty = true;
  advice_.set_id(progress.last_task_id());
  advice_.set_number(advice_.id());
  advice_.set_kind(v1::TASK_KIND_ADVICE);
  return &advice_;
}

const stored::Task* Dispatcher::NextRetry(const v1::Offer& offer) const {
  if (!BudgetHasRoomBeside(tasks_.generations().held + tasks_.generations().manual)) return nullptr;
  for (int i = 0; i < dossier_.problem.generators_size(); ++i) {
    const v1::Generator& generator = dossier_.problem.generators(i);
    const stored::Task* task = tasks_.NextGeneration(generator.name());
    if (task != nullptr && generator_needs_[i].MetBy(offer) && !IsResting(generator) &&
        ledger_.CanStart(generator, UnderWay()))
      return task;
  }
  return nullptr;
}

// The next generator is awaited, so a quick one cannot use up the budget before a slow one has
// begun. One that has no worker, or is resting after a fault, is passed over.
const stored::Task* Dispatcher::NextExpansion(const v1::Offer& offer) {
  if (!VerificationKeepsUp() || !MayExpand()) return nullptr;
  std::vector<const v1::Generator*> at_hand;
  std::vector<const v1::Generator*> offered;
  for (int i = 0; i < dossier_.problem.generators_size(); ++i) {
    const v1::Generator& generator = dossier_.problem.generators(i);
    if (dossier_.world.roster.SlotsFor(generator_needs_[i]) == 0 || IsResting(generator)) continue;
    at_hand.push_back(&generator);
    if (generator_needs_[i].MetBy(offer) && ledger_.CanStart(generator, UnderWay()))
      offered.push_back(&generator);
  }
  if (offered.empty()) return nullptr;
  std::mt19937_64 random = NextRandom();
  const v1::Generator& generator = dossier_.problem.search().mixture() == v1::MIXTURE_BANDIT
                                       ? tree_.strategy().bandit().Choose(at_hand, random)
                                       : MostOwed(at_hand);
  if (std::ranges::find(offered, &generator) == offered.end()) return nullptr;
  for (const v1::Generator* each : at_hand) {
    Credit(*each, ShareOf(*each));
    Credit(generator, -ShareOf(*each));
  }
  return &Expand(generator, random);
}

// Negative, so as not to share a seed with a task's worker.
std::mt19937_64 Dispatcher::NextRandom() const {
  return std::mt19937_64(
      DeriveSeed(dossier_.problem.search().seed(), -(dossier_.progress.expansions() + 1)));
}

const stored::Task& Dispatcher::Expand(const v1::Generator& generator, std::mt19937_64& random) {
  dossier_.progress.set_expansions(dossier_.progress.expansions() + 1);
  return tree_.Expand(
      generator, {random, ledger_.CallsLeft() - static_cast<double>(tasks_.generations().open)});
}

double Dispatcher::ShareOf(const v1::Generator& generator) const {
  return dossier_.problem.search().mixture() == v1::MIXTURE_WEIGHTS ? generator.weight() : 1;
}

void Dispatcher::Credit(const v1::Generator& generator, double amount) {
  if (dossier_.problem.search().mixture() == v1::MIXTURE_BANDIT) return;
  stored::GeneratorProgress& progress = (*dossier_.progress.mutable_generators())[generator.name()];
  progress.set_credit(progress.credit() + amount);
}

// A smooth weighted round robin: shares are kept over any stretch of calls, not only on average.
const v1::Generator& Dispatcher::MostOwed(
    const std::vector<const v1::Generator*>& generators) const {
  return *std::ranges::max(generators, {}, [&](const v1::Generator* generator) {
    const auto found = dossier_.progress.generators().find(generator->name());
    return ShareOf(*generator) +
           (found == dossier_.progress.generators().end() ? 0 : found->second.credit());
  });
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
  const int64_t verifying = VerifyingSlots();
  const int64_t verifications = tasks_.verifications().automatic();
  const int64_t most = generating + verifying - (std::min(generating, verifying) <= 1 ? 1 : 0);
  return tasks_.generations().automatic() + verifications < most && verifications < 2 * verifying;
}

int64_t Dispatcher::VerifyingSlots() const {
  int64_t verifying = 1;
  for (int i = 0; i < dossier_.problem.stages_size(); ++i) {
    const v1::Stage& stage = dossier_.problem.stages(i);
    if (stage.holdout() || stage.has_round() || stage_needs_[i].name == kByPerson) continue;
    const int64_t slots = dossier_.world.roster.SlotsFor(stage_needs_[i]);
    if (slots == 0 && tasks_.verifications().open > 0) return 0;
    verifying = std::max(verifying, slots);
  }
  return verifying;
}

void Dispatcher::AddDemand(const v1::Offer& offer, int64_t generating,
                           v1::GetDemandResponse& demand) {
  int64_t waiting = AdviceIsDue(offer) && MayGenerate() ? 1 : RoomToGenerate(offer, generating);
  const bool only_urgent = stop_rules_.AtOnce().has_value();
  for (const stored::Task& task : tasks_.All()) {
    if (task.has_manual() || !NeedsOf(dossier_.problem, task).MetBy(offer)) continue;
    if (tasks_.IsHeld(task.id())) {
      demand.set_leased(demand.leased() + 1);
    } else if (!IsGeneration(task) && (task.urgent() || !only_urgent) && !ledger_.Shortfall(task)) {
      ++waiting;
    }
  }
  demand.set_waiting(demand.waiting() + waiting);
}

// Generations are made when a worker asks, so none waits in a queue. More workers would help while
// none is idle, by as many as verification has room for.
int64_t Dispatcher::RoomToGenerate(const v1::Offer& offer, int64_t generating) {
  const v1::Problem& problem = dossier_.problem;
  bool suits = false;
  for (int i = 0; i < problem.generators_size() && !suits; ++i) {
    suits = generator_needs_[i].MetBy(offer) && !IsResting(problem.generators(i)) &&
            dossier_.world.roster.SlotsFor(generator_needs_[i]) <= generating &&
            ledger_.CanStart(problem.generators(i), UnderWay());
  }
  if (!suits || !MayGenerate()) return 0;
  const TaskBoard::Tally& generations = tasks_.generations();
  const int64_t retries = generations.automatic() - generations.held;
  if (!MayExpand()) return BudgetHasRoomBeside(generations.open - retries) ? retries : 0;
  int64_t room = 2 * VerifyingSlots() - tasks_.verifications().automatic();
  if (problem.budget().has_candidates())
    room = std::min(room, problem.budget().candidates() - dossier_.summary().counts().generated() -
                              generations.open);
  if (const int64_t most = problem.search().max_in_flight(); most > 0)
    room = std::min(room, most - generations.open - tasks_.verifications().open);
  return retries + std::max<int64_t>(room, 0);
}

}  // namespace coppice

#pragma once

#include <string>
#include <vector>

#include "base/problem/needs.h"
#include "server/search/stop_rules.h"
#include "server/search/tree.h"

namespace coppice {

// Decides which task of one problem, if any, a worker gets next.
class Dispatcher {
 public:
  Dispatcher(Dossier& dossier, TaskBoard& tasks, Tree& tree, const Ledger& ledger,
             const StopRules& stop_rules);

  // Call it after the problem has changed.
  void ReadNeeds();

  // A waiting task, which may be a new one; or null.
  const stored::Task* Next(const v1::Offer& offer);
  // One line for each stage or generator that no attached worker can do.
  std::vector<std::string> Unattended() const;

 private:
  const stored::Task* NextVerification(const v1::Offer& offer) const;
  const stored::Task* NextAdvice(const v1::Offer& offer);
  const stored::Task* NextRetry(const v1::Offer& offer) const;
  const stored::Task* NextExpansion(const v1::Offer& offer);
  double ShareOf(const v1::Generator& generator) const;
  void Credit(const v1::Generator& generator, double amount);
  const v1::Generator& MostOwed(const std::vector<const v1::Generator*>& generators) const;
  bool IsResting(const v1::Generator& generator) const;
  bool BudgetHasRoomBeside(int64_t generations) const;
  bool VerificationKeepsUp() const;
  int64_t UnderWay() const { return tasks_.held_generations() + tasks_.verifications(); }

  Dossier& dossier_;
  TaskBoard& tasks_;
  Tree& tree_;
  const Ledger& ledger_;
  const StopRules& stop_rules_;
  std::vector<Needs> stage_needs_;
  std::vector<Needs> generator_needs_;
  Needs advice_needs_;
  // It is on no board: advice that is lost is not asked for again until more has been learnt.
  stored::Task advice_;
};

}  // namespace coppice

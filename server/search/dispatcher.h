#pragma once

#include <random>
#include <string>
#include <vector>

#include "base/problem/needs.h"
#include "coppice/v1/view_service.pb.h"
#include "server/search/rounds.h"
#include "server/search/stop_rules.h"

namespace coppice {

// Decides which task of one problem, if any, a worker gets next.
class Dispatcher {
 public:
  Dispatcher(Dossier& dossier, TaskBoard& tasks, Tree& tree, const Ledger& ledger,
             const StopRules& stop_rules, const Rounds& rounds);

  // Call it after the problem has changed.
  void ReadNeeds();

  // A waiting task, which may be a new one; or null.
  const stored::Task* Next(const v1::Offer& offer);
  // Posts the tasks of manual generators, since no worker comes to ask for them.
  void OfferManualWork();
  // One line for each stage, generator or judge that no attached worker can do.
  std::vector<std::string> Unattended() const;
  // Whether workers have a task, or would get one.
  bool HasAutomaticWork();

  // Adds to `waiting` and `leased`. `generating` counts the generations of all problems.
  void AddDemand(const v1::Offer& offer, int64_t generating, v1::GetDemandResponse& demand);

 private:
  const stored::Task* NextVerification(const v1::Offer& offer) const;
  bool MayGenerate() const;
  bool MayExpand();
  const stored::Task& Expand(const v1::Generator& generator, std::mt19937_64& random);
  std::mt19937_64 NextRandom() const;
  const stored::Task* NextAdvice(const v1::Offer& offer);
  const stored::Task* NextRetry(const v1::Offer& offer) const;
  const stored::Task* NextExpansion(const v1::Offer& offer);
  double ShareOf(const v1::Generator& generator) const;
  void Credit(const v1::Generator& generator, double amount);
  const v1::Generator& MostOwed(const std::vector<const v1::Generator*>& generators) const;
  bool IsResting(const v1::Generator& generator) const;
  bool BudgetHasRoomBeside(int64_t generations) const;
  bool VerificationKeepsUp() const;
  // The most slots that any stage has, and at least 1. 0 while candidates wait and a stage has
  // none.
  int64_t VerifyingSlots() const;
  int64_t RoomToGenerate(const v1::Offer& offer, int64_t generating);
  bool AdviceIsDue(const v1::Offer& offer) const;
  int64_t UnderWay() const { return tasks_.generations().held + tasks_.verifications().open; }

  Dossier& dossier_;
  TaskBoard& tasks_;
  Tree& tree_;
  const Ledger& ledger_;
  const StopRules& stop_rules_;
  const Rounds& rounds_;
  std::vector<Needs> stage_needs_;
  std::vector<Needs> generator_needs_;
  Needs advice_needs_;
  // It is on no board: advice that is lost is not asked for again until more has been learnt.
  stored::Task advice_;
};

}  // namespace coppice

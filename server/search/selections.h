#pragma once

#include "server/search/audit.h"
#include "server/search/ledger.h"
#include "server/search/neighbours.h"
#include "server/selection/evidence.h"

namespace coppice {

// One problem's selections, from their start to their sign-off. It turns what the selectors ask for
// into tasks, and keeps the answers as trials.
class Selections {
 public:
  // Loads those that are open.
  Selections(Dossier& dossier, TaskBoard& tasks, Auditor& auditor, const Ledger& ledger,
             Neighbours& neighbours);

  // A candidate has passed. `docket_id` is 0 unless it goes on from an earlier selection's trials.
  v1::Selection Start(const v1::SelectionSettings& settings, bool concludes, int64_t docket_id = 0);
  // Takes each open one as far as it can go.
  void Advance();
  // For a search that is about to end: starts the selection that ends it, if none stands. Returns
  // whether all are decided.
  bool Conclude();
  void AbandonAll();
  // Withdraws the questions about candidates that are out.
  void Reconsider();

  // Each closes the task if it is open. A judgement is kept even if it is not.
  void Record(const stored::Task& task, const Judgement& judgement);
  void Record(const stored::Task& task, Finding finding);
  void Charge(int64_t selection_id, const v1::Usage& usage);

  // Approves or rejects one. Returns it as it then is.
  absl::StatusOr<v1::Selection> SignOff(const v1::Decision& decision);
  // The one with those settings that is RUNNING, or null.
  const v1::Selection* Running(const v1::SelectionSettings& settings) const;
  size_t open() const { return open_.size(); }
  // 0 when none waits for a sign-off.
  int64_t AwaitingSignOff() const;

 private:
  void Advance(v1::Selection& selection);
  // Closes its waiting tasks if the budget cannot pay for them. Returns whether it has any left.
  bool WithdrawUnpaid(v1::Selection& selection);
  // Returns whether it has a winner.
  bool Deliberate(v1::Selection& selection);
  void Ask(const v1::Selection& selection, const Question& question);
  void Abandon(v1::Selection& selection);
  void SetState(v1::SelectionState state, v1::Selection& selection);
  void Save(const v1::Selection& selection);

  Dossier& dossier_;
  TaskBoard& tasks_;
  Auditor& auditor_;
  const Ledger& ledger_;
  Neighbours& neighbours_;
  // By id. While one is RUNNING, its finalists stay in the order that they entered.
  std::map<int64_t, v1::Selection> open_;
};

}  // namespace coppice

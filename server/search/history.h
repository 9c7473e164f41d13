#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/functional/function_ref.h"
#include "server/gates/screen.h"
#include "server/search/alarm.h"
#include "server/search/strategy.h"
#include "server/search/task_board.h"

namespace coppice {

// The only writer of one problem's candidates. It keeps all that follows from them in step, so that
// no caller has a follow-up to remember.
//
// The counts, pins, lessons, open tasks and winner follow each change at once. The leader, the
// approaches and the policy depend on the order of all results: they follow a new result at once,
// and a change of the past at the next `CatchUp`, once for any number of changes.
class CandidateHistory {
 public:
  enum class Cause {
    // The way through the gates and stages. Only a pending candidate changes so.
    kStage,
    // What an audit finds reaches neither the memory nor the policy.
    kAudit,
    // A rating moved in another candidate's match.
    kMatch,
    kPin,
    // A decision, a round's result, a waiver or a rescoring.
    kAmendment,
  };

  // Replays the stored history.
  CandidateHistory(Dossier& dossier, TaskBoard& tasks);

  // Stores a new candidate, which counts as pending until a `Change` settles it.
  void Add(const Entry& entry);
  // Stores `after` in place of the candidate with its id. It gets the marks that only the history
  // can give, such as `gained`. `diff` is what it changed in a parent that failed.
  void Change(v1::Candidate& after, Cause cause, const std::string& diff = "");
  // Runs `changes`, which brings the candidates from the scoring of `before` to the present one.
  void Rescore(const v1::Problem& before, absl::FunctionRef<void()> changes);

  // Tells the policy of a generation task that has been closed.
  void EndExpansion(const v1::Expansion& expansion);
  // The problem's settings have changed, and its scores have not.
  void SettingsChanged() { behind_ = true; }
  // The failures so far no longer count towards divergence.
  void Forgive();

  void CatchUp();
  // Catches up first. Valid until the next change.
  Strategy& strategy();

 private:
  void Settle(v1::Candidate& after, const std::string& diff);
  void Amend(const v1::Candidate& before, v1::Candidate& after, Cause cause);
  void SendBack(const v1::Candidate& before, const v1::Candidate& after);
  // Runs `store` between taking back and counting anew the lessons that rest on that candidate.
  void Reteach(int64_t id, absl::FunctionRef<void()> store);
  std::vector<v1::Candidate> TaughtThrough(int64_t id, int depth) const;
  void Learn(const v1::Candidate& settled, const std::string& diff);
  void FollowPin(const v1::Candidate& after);
  void RankMeasured();
  void ReplayPolicy();

  Dossier& dossier_;
  TaskBoard& tasks_;
  Alarm alarm_;
  std::optional<Strategy> strategy_;
  absl::btree_set<int64_t> pending_;
  // The past has changed since the last `CatchUp`.
  bool behind_ = false;
  // A lesson may have lost the candidate that it named.
  bool lacks_examples_ = false;
  // Within `Rescore`, which counts all lessons anew.
  bool rescoring_ = false;
};

}  // namespace coppice

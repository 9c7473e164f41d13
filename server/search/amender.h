#pragma once

#include "server/search/tree.h"

namespace coppice {

// Changes what the gates and stages made of candidates: for an owner, and for a doubtful stage that
// nothing passes. A method that returns an error has changed nothing.
class Amender {
 public:
  Amender(Dossier& dossier, CandidateHistory& history, Tree& tree)
      : dossier_(dossier), history_(history), tree_(tree) {}

  // These return how many candidates they changed.

  int64_t Veto(int64_t decision_id, int64_t candidate_id, bool descendants);
  int64_t VetoApproach(int64_t decision_id, const std::string& approach);
  // Lifts the vetoes of that decision.
  int64_t Lift(int64_t decision_id);
  absl::StatusOr<int64_t> Overrule(const v1::Decision& decision);

  absl::Status Pin(int64_t candidate_id, bool pinned);

  // Lets all go on that failed a doubtful stage which none has passed. Returns whether there was
  // one.
  bool WaiveDoubts();
  // Takes such waivers back, if the stage has since been passed.
  void RevokeWaivers();

 private:
  using Test = absl::FunctionRef<bool(const v1::Candidate&)>;
  // A candidate that goes back into the stages.
  struct Comeback {
    // With what it no longer has cleared.
    v1::Candidate candidate;
    // The last stage that it need not go through, or -1.
    int stage = -1;
  };

  std::vector<v1::Candidate> Find(Test matches, int64_t after_id = 0) const;
  void Amend(v1::Candidate after);
  void VerifyAgain(std::vector<Comeback> comebacks);
  // The decision by which an owner has banned its approach, or 0.
  int64_t BanOf(const v1::Candidate& candidate) const;
  int64_t Impose(int64_t decision_id, bool descendants,
                 const std::vector<v1::Candidate>& candidates);
  int64_t Restore(const std::vector<v1::Candidate>& vetoed);
  void LetPast(const std::vector<v1::Candidate>& stopped, int64_t decision_id,
               std::optional<double> score);
  Comeback Waive(const v1::Candidate& failed, int64_t decision_id,
                 std::optional<double> score) const;
  void PassAudit(const v1::Candidate& vetoed, int64_t decision_id);
  bool LacksScore(const v1::Candidate& stopped) const;

  Dossier& dossier_;
  CandidateHistory& history_;
  Tree& tree_;
};

}  // namespace coppice

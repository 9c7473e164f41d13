#include "server/search/history.h"

#include <algorithm>

#include "base/problem/cascade.h"
#include "server/search/approaches.h"
#include "server/search/finalists.h"
#include "server/search/leaps.h"
#include "server/search/scoreboard.h"

namespace coppice {
namespace {

constexpr int kRoundLeaders = 2;

bool IsPending(const v1::Candidate& candidate) {
  return candidate.status() == v1::CANDIDATE_STATUS_PENDING;
}

// In all that a lesson goes by.
bool SameResult(const v1::Candidate& a, const v1::Candidate& b) {
  return a.status() == b.status() && a.score() == b.score() && a.gained() == b.gained() &&
         a.has_veto() == b.has_veto() && a.failure().signature() == b.failure().signature();
}

// Whether the lessons of its descendants stand. A veto hides a failed candidate's own idea, which a
// chain of repairs may have named, and takes nothing else from them.
bool SameAsParent(const v1::Candidate& a, const v1::Candidate& b) {
  return a.has_failure() ? SameResult(a, b)
                         : SameResult(BeforeAudit(WithoutVeto(a)), BeforeAudit(WithoutVeto(b)));
}

// Whether the selection that ended the search might now choose otherwise.
bool UpsetsSelection(const v1::Candidate& before, const v1::Candidate& after) {
  return IsPending(after) ||
         (after.has_score() && (!before.has_score() || before.score() != after.score())) ||
         before.measurement().SerializeAsString() != after.measurement().SerializeAsString();
}

}  // namespace

CandidateHistory::CandidateHistory(Dossier& dossier, TaskBoard& tasks)
    : dossier_(dossier), tasks_(tasks), alarm_(dossier) {
  for (const stored::Task& task : tasks_.All()) {
    if (task.kind() == v1::TASK_KIND_VERIFY) pending_.insert(task.candidate_id());
  }
  ReplayPolicy();
}

void CandidateHistory::Add(const Entry& entry) {
  dossier_.journal().AddCandidate(dossier_.id(), entry.candidate, entry.fingerprint, entry.sketch,
                                  entry.content, entry.transcript);
  scoreboard::Arrived(dossier_, entry.candidate);
  pending_.insert(entry.candidate.id());
  if (!behind_) strategy_->chooser().Start(entry.candidate.expansion());
}

void CandidateHistory::Change(v1::Candidate& after, Cause cause, const std::string& diff) {
  if (cause == Cause::kAmendment || cause == Cause::kMatch) behind_ = true;
  if (!pending_.contains(after.id())) {
    Amend(dossier_.candidate(after.id()), after, cause);
  } else if (IsPending(after)) {
    dossier_.journal().UpdateCandidate(dossier_.id(), after, std::nullopt);
  } else {
    if (cause == Cause::kStage) CatchUp();
    Settle(after, diff);
  }
  if (after.has_measurement()) RankMeasured();
  if (cause == Cause::kStage) return;
  FollowPin(after);
  if (cause == Cause::kAmendment && !IsPending(after) && !after.has_score())
    tasks_.CloseAll([&](const stored::Task& task) { return task.candidate_id() == after.id(); });
}

// While the history is behind, only a candidate with no score settles.
void CandidateHistory::Settle(v1::Candidate& after, const std::string& diff) {
  pending_.erase(after.id());
  storage::Standing standing = dossier_.PlaceOf(after);
  standing.settled = dossier_.progress.last_settled() + 1;
  dossier_.progress.set_last_settled(standing.settled);
  if (after.has_score()) {
    after.set_gained(strategy_->IsGain(after));
    WatchForLeap(dossier_, after);
  }
  const bool changed_approach = !behind_ && approaches::Settled(dossier_, after);
  Reteach(after.id(), [&] {
    dossier_.journal().UpdateCandidate(dossier_.id(), after, standing);
    Learn(after, diff);
  });
  scoreboard::Settled(dossier_, after);
  if (behind_) return;
  if (changed_approach) {
    // Its earlier candidates cease to be parents, or become so again.
    ReplayPolicy();
  } else {
    strategy_->chooser().Stop(after.expansion());
    strategy_->Observe(after);
  }
  alarm_.Update(strategy_->Diagnose());
  alarm_.Settled(after);
}

void CandidateHistory::Amend(const v1::Candidate& before, v1::Candidate& after, Cause cause) {
  if (!BeforeAudit(after).has_score()) after.clear_gained();
  const bool teaches_otherwise =
      !rescoring_ && !SameResult(BeforeAudit(before), BeforeAudit(after));
  const auto store = [&] {
    if (teaches_otherwise) dossier_.memory().Unlearn(BeforeAudit(before));
    if (IsPending(after)) return SendBack(before, after);
    dossier_.journal().AmendCandidate(dossier_.id(), after, dossier_.PlaceOf(after));
    if (teaches_otherwise) dossier_.memory().Relearn(BeforeAudit(after));
  };
  SameAsParent(before, after) ? store() : Reteach(after.id(), store);
  if (cause == Cause::kAudit) return scoreboard::Audited(dossier_, after);
  if (cause == Cause::kPin) return;
  if (!IsPending(after)) scoreboard::Amended(dossier_, before, after);
  if (cause == Cause::kMatch) return;
  lacks_examples_ = lacks_examples_ || teaches_otherwise;
  if (UpsetsSelection(before, after)) scoreboard::Unseat(dossier_);
}

void CandidateHistory::SendBack(const v1::Candidate& before, const v1::Candidate& after) {
  pending_.insert(after.id());
  dossier_.journal().UpdateCandidate(dossier_.id(), after, std::nullopt);
  scoreboard::Reopened(dossier_, before);
}

void CandidateHistory::Rescore(const v1::Problem& before, absl::FunctionRef<void()> changes) {
  storage::Journal& journal = dossier_.journal();
  Memory old(journal, dossier_.id(), before);
  journal.Replay(dossier_.id(),
                 [&](v1::Candidate each) { old.Unlearn(BeforeAudit(std::move(each))); });
  rescoring_ = behind_ = true;
  changes();
  rescoring_ = false;
  // Parents first, since a mend is counted on its parent's lesson.
  journal.VisitCandidates(dossier_.id(), {}, 0, [&](v1::Candidate each) {
    if (!IsPending(each)) dossier_.memory().Relearn(BeforeAudit(std::move(each)));
    return true;
  });
  dossier_.progress.set_groundwork(std::ssize(pending_));
}

void CandidateHistory::Reteach(int64_t id, absl::FunctionRef<void()> store) {
  if (rescoring_ || id == dossier_.progress.last_candidate_id()) return store();
  const std::vector<v1::Candidate> descendants = TaughtThrough(id, 0);
  for (const v1::Candidate& each : descendants) dossier_.memory().Unlearn(each);
  store();
  for (const v1::Candidate& each : descendants) dossier_.memory().Relearn(each);
}

// Its settled children, and what follows them in a chain of repairs.
std::vector<v1::Candidate> CandidateHistory::TaughtThrough(int64_t id, int depth) const {
  std::vector<v1::Candidate> found;
  v1::ListCandidatesRequest children;
  children.set_parent_id(id);
  dossier_.journal().VisitCandidates(dossier_.id(), children, 0, [&](v1::Candidate child) {
    if (!IsPending(child)) found.push_back(BeforeAudit(std::move(child)));
    return true;
  });
  for (size_t i = 0, count = found.size(); i < count && depth < Memory::kLongestChain; ++i) {
    if (found[i].has_failure() && found[i].expansion().operator_() == v1::OPERATOR_REPAIR)
      std::ranges::move(TaughtThrough(found[i].id(), depth + 1), std::back_inserter(found));
  }
  return found;
}

void CandidateHistory::Learn(const v1::Candidate& settled, const std::string& diff) {
  if (rescoring_) return;
  Memory memory = dossier_.memory();
  const bool learnt = memory.Learn(settled, diff);
  if (dossier_.problem.memory().has_advice()) {
    stored::AdviceProgress& advice = *dossier_.progress.mutable_advice();
    advice.set_settled(advice.settled() + 1);
    advice.set_learnt(advice.learnt() || learnt);
  }
  if (!settled.has_score() || settled.id() > dossier_.progress.rescored_through()) return;
  for (const v1::Verdict& verdict : dossier_.journal().GetVerdicts(dossier_.id(), settled.id())) {
    if (verdict.verifier_version() + 1 != dossier_.progress.verifier_version() ||
        verdict.kind() != v1::TASK_KIND_VERIFY)
      continue;
    for (const std::string& test : verdict.failure().signal().failing_tests())
      memory.Note(v1::LESSON_KIND_MISJUDGING_TEST, test, settled.id());
  }
}

void CandidateHistory::FollowPin(const v1::Candidate& after) {
  auto& ids = *dossier_.progress.mutable_pinned_ids();
  const auto listed = std::ranges::find(ids, after.id());
  if (after.pinned() && listed == ids.end()) {
    ids.Add(after.id());
  } else if (!after.pinned() && listed != ids.end()) {
    ids.erase(listed);
  }
}

void CandidateHistory::RankMeasured() {
  if (!dossier_.progress.has_round()) return;
  auto& leaders = *dossier_.progress.mutable_round()->mutable_leader_ids();
  leaders.Clear();
  for (const v1::Candidate& each :
       MeasuredCandidates(dossier_.journal(), dossier_.progress, dossier_.problem, true)) {
    if (leaders.size() < kRoundLeaders) leaders.Add(each.id());
  }
  dossier_.dirty = true;
}

void CandidateHistory::EndExpansion(const v1::Expansion& expansion) {
  if (!behind_) strategy_->chooser().Stop(expansion);
}

void CandidateHistory::Forgive() {
  dossier_.progress.set_forgiven_through(dossier_.progress.last_candidate_id());
  behind_ ? CatchUp() : ReplayPolicy();
  alarm_.Update(strategy_->Diagnose());
}

void CandidateHistory::CatchUp() {
  if (!std::exchange(behind_, false)) return;
  scoreboard::Rerank(dossier_);
  approaches::Rebuild(dossier_);
  ReplayPolicy();
  if (!std::exchange(lacks_examples_, false)) return;
  v1::ListCandidatesRequest newest_first;
  newest_first.set_order(v1::CANDIDATE_ORDER_NEWEST);
  dossier_.journal().VisitCandidates(dossier_.id(), newest_first, 0, [&](v1::Candidate each) {
    if (!IsPending(each)) dossier_.memory().OfferAsExample(BeforeAudit(std::move(each)));
    return true;
  });
}

Strategy& CandidateHistory::strategy() {
  CatchUp();
  return *strategy_;
}

void CandidateHistory::ReplayPolicy() {
  Chooser& chooser =
      strategy_.emplace(dossier_.journal(), dossier_.progress, dossier_.problem).chooser();
  for (const stored::Task& task : tasks_.All()) {
    if (IsGeneration(task)) chooser.Start(task.expansion());
  }
  for (const int64_t id : pending_) chooser.Start(dossier_.candidate(id).expansion());
}

}  // namespace coppice

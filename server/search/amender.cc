#include "server/search/amender.h"

#include <algorithm>

#include "base/enums.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/limits.h"
#include "base/problem/approach.h"
#include "base/problem/cascade.h"
#include "server/search/stored_gates.h"

namespace coppice {
namespace {

template <typename... Parts>
absl::Status WrongState(const v1::Candidate& candidate, const Parts&... parts) {
  return Error(v1::ERROR_REASON_WRONG_STATE, "#", candidate.id(), " ", parts...);
}

bool FailedAudit(const v1::Candidate& candidate) { return candidate.audit().has_failure(); }

void AddWaiver(const v1::Failure& failure, int64_t decision_id, v1::Candidate& candidate) {
  v1::Waiver& waiver = *candidate.add_waivers();
  waiver.set_gate(candidate.duplicate_of() != 0 ? kDuplicateGate
                  : failure.stage().empty()     ? Word(failure.kind())
                                                : failure.stage());
  if (candidate.duplicate_of() == 0) *waiver.mutable_failure() = failure;
  waiver.set_decision_id(decision_id);
}

// Whether it would be a result or a parent, but for vetoes and audits.
bool HasResult(const v1::Candidate& candidate) {
  const v1::Candidate judged = BeforeAudit(WithoutVeto(candidate));
  return judged.has_score() || judged.status() == v1::CANDIDATE_STATUS_PARTIAL;
}

// Gives it back the failure that this waiver let it past.
void Revoke(int waiver, v1::Candidate& candidate) {
  const v1::Waiver& revoked = candidate.waivers(waiver);
  const bool audited = std::ranges::count(candidate.audit().passed_stages(), revoked.gate()) > 0;
  *(audited ? candidate.mutable_audit()->mutable_failure() : candidate.mutable_failure()) =
      revoked.failure();
  candidate.set_status(audited ? v1::CANDIDATE_STATUS_VETOED : v1::CANDIDATE_STATUS_FAILED);
  if (!audited) {
    candidate.clear_audit();
    candidate.clear_gained();
  }
  candidate.mutable_waivers()->DeleteSubrange(waiver, 1);
  candidate.clear_score();
}

}  // namespace

int64_t Amender::Veto(int64_t decision_id, int64_t candidate_id, bool descendants) {
  if (!descendants) return Impose(decision_id, false, {dossier_.candidate(candidate_id)});
  // A parent is older than its child. A draft's first only showed it the form.
  absl::flat_hash_set<int64_t> line;
  const auto descends = [&](const v1::Candidate& candidate) {
    const auto& parents = candidate.parent_ids();
    const int skipped =
        candidate.expansion().operator_() == v1::OPERATOR_DRAFT && !parents.empty() ? 1 : 0;
    return (candidate.id() == candidate_id ||
            std::any_of(parents.begin() + skipped, parents.end(),
                        [&](int64_t id) { return line.contains(id); })) &&
           line.insert(candidate.id()).second;
  };
  return Impose(decision_id, true, Find(descends, candidate_id - 1));
}

int64_t Amender::VetoApproach(int64_t decision_id, const std::string& approach) {
  const std::string key = ApproachKey(approach);
  return Impose(decision_id, false, Find([&](const v1::Candidate& candidate) {
                  return !candidate.has_veto() && ApproachKey(candidate.approach()) == key &&
                         HasResult(candidate);
                }));
}

int64_t Amender::Impose(int64_t decision_id, bool descendants,
                        const std::vector<v1::Candidate>& candidates) {
  int64_t changed = 0;
  for (v1::Candidate candidate : candidates) {
    const int64_t earlier = candidate.veto().decision_id();
    if (earlier == 0) ++changed;
    // An earlier veto is not lifted with this one. Nor is this one lifted with a ban.
    ImposeVeto(earlier == 0 || earlier == BanOf(candidate) ? decision_id : earlier, descendants,
               candidate);
    Amend(std::move(candidate));
  }
  return changed;
}

int64_t Amender::BanOf(const v1::Candidate& candidate) const {
  for (const stored::Ban& ban : dossier_.progress.bans()) {
    if (ApproachKey(ban.approach()) == ApproachKey(candidate.approach())) return ban.decision_id();
  }
  return 0;
}

int64_t Amender::Lift(int64_t decision_id) {
  return Restore(Find([&](const v1::Candidate& candidate) {
    return candidate.veto().decision_id() == decision_id;
  }));
}

int64_t Amender::Restore(const std::vector<v1::Candidate>& vetoed) {
  std::vector<Comeback> comebacks;
  for (const v1::Candidate& before : vetoed) {
    v1::Candidate after = WithoutVeto(before);
    if (after.status() == v1::CANDIDATE_STATUS_PENDING) {
      after.clear_feedback();
      comebacks.push_back({std::move(after)});
      continue;
    }
    // A ban that came while it was vetoed holds it now.
    const int64_t ban = BanOf(after);
    if (ban != 0 && ban != before.veto().decision_id() && HasResult(after))
      ImposeVeto(ban, false, after);
    Amend(std::move(after));
  }
  VerifyAgain(std::move(comebacks));
  return std::ssize(vetoed);
}

absl::StatusOr<int64_t> Amender::Overrule(const v1::Decision& decision) {
  const v1::Candidate candidate = dossier_.candidate(decision.candidate_id());
  if (candidate.has_veto())
    return decision.descendants() ? Lift(candidate.veto().decision_id()) : Restore({candidate});
  if (!candidate.has_failure() && candidate.duplicate_of() == 0 && !FailedAudit(candidate))
    return WrongState(candidate, "is ", Word(candidate.status()),
                      ", so there is nothing to overrule");
  if (!IsWhole(candidate))
    return WrongState(candidate, "failed as ", Word(candidate.failure().kind()),
                      ", and holds nothing that could be verified");
  if (LacksScore(candidate) && !decision.has_score())
    return WrongState(candidate, "got no score from stage `", candidate.failure().stage(),
                      "`, so one must be given");
  // A rescoring leaves a round's failure as it is, and so has not put this one to its gates.
  if (const int round = RoundStage(dossier_.problem);
      round >= 0 && candidate.failure().stage() == dossier_.problem.stages(round).name()) {
    if (const auto failure = GateFailure(dossier_.problem, dossier_, candidate))
      return WrongState(candidate, "would now fail as ", Word(failure->kind()), ": ",
                        failure->message());
  }
  LetPast({candidate}, decision.id(),
          decision.has_score() ? std::optional(decision.score()) : std::nullopt);
  return 1;
}

bool Amender::LacksScore(const v1::Candidate& stopped) const {
  const int stage = StageNamed(dossier_.problem, stopped.failure().stage());
  return stage >= 0 && stage == ScoringStage(dossier_.problem) &&
         !stopped.metrics().contains(dossier_.problem.objective().metric());
}

void Amender::LetPast(const std::vector<v1::Candidate>& stopped, int64_t decision_id,
                      std::optional<double> score) {
  std::vector<Comeback> comebacks;
  for (const v1::Candidate& candidate : stopped) {
    if (FailedAudit(candidate)) {
      PassAudit(candidate, decision_id);
    } else {
      comebacks.push_back(Waive(candidate, decision_id, score));
    }
  }
  VerifyAgain(std::move(comebacks));
}

Amender::Comeback Amender::Waive(const v1::Candidate& failed, int64_t decision_id,
                                 std::optional<double> score) const {
  const v1::Problem& problem = dossier_.problem;
  const std::string& metric = problem.objective().metric();
  v1::Candidate after = failed;
  int stage = StageNamed(problem, failed.failure().stage());
  AddWaiver(failed.failure(), decision_id, after);
  const bool given = decision_id != 0 && score && stage >= 0;
  if (LacksScore(failed) || (given && stage == ScoringStage(problem)))
    (*after.mutable_metrics())[metric] = *score;
  if (stage >= 0 && stage == RoundStage(problem)) {
    if (given) after.mutable_measurement()->set_score(*score);
    // It has been through all the other stages, unless a rescoring has voided what they found.
    const bool voided =
        failed.id() <= dossier_.progress.rescored_through() && after.metrics().empty();
    stage = voided || (ScoringStage(problem) >= 0 && !after.metrics().contains(metric))
                ? -1
                : problem.stages_size();
  }
  if (stage < 0) after.clear_feedback();
  after.clear_failure();
  after.clear_duplicate_of();
  return {std::move(after), stage};
}

// All leave the past before any can settle, so that the history catches up only once.
void Amender::VerifyAgain(std::vector<Comeback> comebacks) {
  for (Comeback& comeback : comebacks) {
    comeback.candidate.set_status(v1::CANDIDATE_STATUS_PENDING);
    Amend(comeback.candidate);
  }
  for (Comeback& comeback : comebacks) tree_.MoveOn(comeback.candidate, comeback.stage);
}

void Amender::PassAudit(const v1::Candidate& vetoed, int64_t decision_id) {
  v1::Candidate after = vetoed;
  AddWaiver(vetoed.audit().failure(), decision_id, after);
  after.mutable_audit()->add_passed_stages(vetoed.audit().failure().stage());
  after.mutable_audit()->clear_failure();
  after.set_status(v1::CANDIDATE_STATUS_PASSED);
  after.set_score(vetoed.audit().visible_score());
  Amend(std::move(after));
}

absl::Status Amender::Pin(int64_t candidate_id, bool pinned) {
  v1::Candidate candidate = dossier_.candidate(candidate_id);
  if (candidate.pinned() == pinned)
    return WrongState(candidate, pinned ? "is pinned already" : "is not pinned");
  if (pinned && !candidate.has_score())
    return WrongState(candidate, "is ", Word(candidate.status()),
                      ", and only one that has passed can be pinned");
  if (pinned && dossier_.progress.pinned_ids_size() == kMaxPinned)
    return WrongState(candidate, "cannot be pinned, since ", kMaxPinned, " are already");
  candidate.set_pinned(pinned);
  history_.Change(candidate, CandidateHistory::Cause::kPin);
  return absl::OkStatus();
}

bool Amender::WaiveDoubts() {
  for (const v1::Stage& stage : dossier_.problem.stages()) {
    if (!stage.doubtful()) continue;
    stored::StageProgress& progress = dossier_.ProgressOf(stage);
    // A holdout has not seen them all until none is left.
    if (progress.passed_one() || !progress.failed_one() ||
        (stage.holdout() && dossier_.progress.has_leader()))
      continue;
    progress.clear_failed_one();
    progress.set_waived(true);
    std::vector<v1::Candidate> stopped = Find([&](const v1::Candidate& candidate) {
      const v1::Failure& failure =
          FailedAudit(candidate) ? candidate.audit().failure() : candidate.failure();
      return failure.stage() == stage.name() && ComesFromStage(failure.kind()) &&
             !candidate.has_veto() &&
             !IsBanned(dossier_.problem.approaches(), candidate.approach()) &&
             (candidate.origin() != v1::ORIGIN_SEED || FailedAudit(candidate));
    });
    // Those with no score tie at 0, unless there are others to go by.
    const auto lacks_score = [&](const v1::Candidate& candidate) { return LacksScore(candidate); };
    if (!std::ranges::all_of(stopped, lacks_score)) std::erase_if(stopped, lacks_score);
    LetPast(stopped, 0, 0.0);
    return true;
  }
  return false;
}

void Amender::RevokeWaivers() {
  for (const v1::Stage& stage : dossier_.problem.stages()) {
    const auto progress = dossier_.progress.stages().find(stage.name());
    if (progress == dossier_.progress.stages().end() || !progress->second.waived() ||
        !progress->second.passed_one())
      continue;
    dossier_.ProgressOf(stage).clear_waived();
    const auto is_void = [&](const v1::Waiver& waiver) {
      return waiver.decision_id() == 0 && waiver.gate() == stage.name();
    };
    for (const v1::Candidate& before : Find([&](const v1::Candidate& candidate) {
           return std::ranges::any_of(candidate.waivers(), is_void);
         })) {
      v1::Candidate after = WithoutVeto(before);
      Revoke(static_cast<int>(std::ranges::find_if(after.waivers(), is_void) -
                              after.waivers().begin()),
             after);
      if (before.has_veto())
        ImposeVeto(before.veto().decision_id(), before.veto().descendants(), after);
      Amend(std::move(after));
    }
  }
}

std::vector<v1::Candidate> Amender::Find(Test matches, int64_t after_id) const {
  std::vector<v1::Candidate> found;
  dossier_.journal().VisitCandidates(dossier_.id(), {}, after_id, [&](v1::Candidate candidate) {
    if (matches(candidate)) found.push_back(std::move(candidate));
    return true;
  });
  return found;
}

void Amender::Amend(v1::Candidate after) {
  history_.Change(after, CandidateHistory::Cause::kAmendment);
}

}  // namespace coppice

#include "server/search/amender.h"

#include <algorithm>

#include "base/enums.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/limits.h"
#include "base/problem/approach.h"
#include "base/problem/cascade.h"
#include "server/search/scoreboard.h"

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

// Whether it has a content that could be verified.
bool IsWhole(const v1::Candidate& candidate) {
  const v1::FailureKind kind = candidate.failure().kind();
  return !ComesFromAnswer(kind) ||
         (candidate.size_bytes() > 0 && candidate.size_bytes() <= kMaxCandidateBytes &&
          (kind == v1::FAILURE_KIND_OUTSIDE_BLOCK || kind == v1::FAILURE_KIND_PROTECTED_PATH ||
           kind == v1::FAILURE_KIND_TOO_LARGE));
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
  return Impose(
      decision_id, false, Find([&](const v1::Candidate& candidate) {
        return !candidate.has_veto() && ApproachKey(candidate.approach()) == key &&
               (candidate.has_score() || candidate.status() == v1::CANDIDATE_STATUS_PARTIAL);
      }));
}

int64_t Amender::Impose(int64_t decision_id, bool descendants,
                        const std::vector<v1::Candidate>& candidates) {
  int64_t changed = 0;
  for (const v1::Candidate& candidate : candidates) {
    v1::Candidate vetoed = candidate;
    // An earlier veto is not lifted with this one.
    ImposeVeto(candidate.has_veto() ? candidate.veto().decision_id() : decision_id, descendants,
               vetoed);
    if (!candidate.has_veto()) ++changed;
    vetoed.clear_pinned();
    auto& pinned = *dossier_.progress.mutable_pinned_ids();
    pinned.erase(std::remove(pinned.begin(), pinned.end(), candidate.id()), pinned.end());
    Change(candidate, std::move(vetoed));
  }
  tree_.Rethink();
  return changed;
}

int64_t Amender::Lift(int64_t decision_id) {
  return Restore(Find([&](const v1::Candidate& candidate) {
    return candidate.veto().decision_id() == decision_id;
  }));
}

int64_t Amender::Restore(const std::vector<v1::Candidate>& vetoed) {
  std::vector<Comeback> comebacks;
  for (const v1::Candidate& before : vetoed) {
    const v1::Standing& standing = before.veto().before();
    v1::Candidate after = before;
    after.clear_veto();
    after.set_status(standing.status());
    if (standing.has_score()) after.set_score(standing.score());
    if (standing.status() != v1::CANDIDATE_STATUS_PENDING) {
      tree_.Amend(before, std::move(after));
      continue;
    }
    after.clear_feedback();
    comebacks.push_back({before, std::move(after)});
  }
  scoreboard::Unseat(dossier_);
  tree_.Reopen(std::move(comebacks));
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
  const v1::Problem& problem = dossier_.problem;
  std::vector<Comeback> comebacks;
  for (const v1::Candidate& before : stopped) {
    if (FailedAudit(before)) {
      PassAudit(before, decision_id);
      continue;
    }
    dossier_.memory().Unlearn(before);
    Comeback& comeback =
        comebacks.emplace_back(before, before, StageNamed(problem, before.failure().stage()));
    v1::Candidate& after = comeback.after;
    AddWaiver(before.failure(), decision_id, after);
    if (LacksScore(before) || (decision_id != 0 && score && comeback.stage >= 0 &&
                               comeback.stage == ScoringStage(problem)))
      (*after.mutable_metrics())[problem.objective().metric()] = *score;
    if (comeback.stage < 0) after.clear_feedback();
    // It has been through all the others.
    if (comeback.stage >= 0 && comeback.stage == RoundStage(problem))
      comeback.stage = problem.stages_size();
    after.clear_failure();
    after.clear_duplicate_of();
  }
  scoreboard::Unseat(dossier_);
  tree_.Reopen(std::move(comebacks));
}

void Amender::PassAudit(const v1::Candidate& vetoed, int64_t decision_id) {
  v1::Candidate after = vetoed;
  AddWaiver(vetoed.audit().failure(), decision_id, after);
  after.mutable_audit()->add_passed_stages(vetoed.audit().failure().stage());
  after.mutable_audit()->clear_failure();
  after.set_status(v1::CANDIDATE_STATUS_PASSED);
  after.set_score(vetoed.audit().visible_score());
  tree_.Amend(vetoed, std::move(after));
}

absl::Status Amender::Pin(int64_t candidate_id, bool pinned) {
  v1::Candidate candidate = dossier_.candidate(candidate_id);
  auto& ids = *dossier_.progress.mutable_pinned_ids();
  if (candidate.pinned() == pinned)
    return WrongState(candidate, pinned ? "is pinned already" : "is not pinned");
  if (pinned && !candidate.has_score())
    return WrongState(candidate, "is ", Word(candidate.status()),
                      ", and only one that has passed can be pinned");
  if (pinned && ids.size() == kMaxPinned)
    return WrongState(candidate, "cannot be pinned, since ", kMaxPinned, " are already");
  ids.erase(std::remove(ids.begin(), ids.end(), candidate_id), ids.end());
  if (pinned) ids.Add(candidate_id);
  candidate.set_pinned(pinned);
  dossier_.Restate(candidate);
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
           return std::ranges::any_of(candidate.waivers(), is_void) && !candidate.has_veto();
         })) {
      v1::Candidate after = before;
      const auto waiver = std::ranges::find_if(*after.mutable_waivers(), is_void);
      const bool audited = std::ranges::count(before.audit().passed_stages(), stage.name()) > 0;
      *(audited ? after.mutable_audit()->mutable_failure() : after.mutable_failure()) =
          waiver->failure();
      after.set_status(audited ? v1::CANDIDATE_STATUS_VETOED : v1::CANDIDATE_STATUS_FAILED);
      if (!audited) after.clear_audit();
      after.mutable_waivers()->erase(waiver);
      after.clear_score();
      Change(before, std::move(after));
    }
    tree_.Rethink();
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

void Amender::Change(const v1::Candidate& before, v1::Candidate after) {
  before.status() == v1::CANDIDATE_STATUS_PENDING ? tree_.Halt(std::move(after))
                                                  : tree_.Amend(before, std::move(after));
}

}  // namespace coppice

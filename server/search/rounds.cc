#include "server/search/rounds.h"

#include <algorithm>

#include "base/enums.h"
#include "base/limits.h"
#include "base/problem/cascade.h"
#include "base/text.h"
#include "base/units.h"

namespace coppice {
namespace {

constexpr size_t kBytesOfEach = 600;

}  // namespace

int64_t Rounds::Room(const v1::Round& round) const {
  return round.size() -
         (dossier_.summary().counts().generated() - dossier_.progress.round().generated());
}

bool Rounds::Holds() const {
  const int stage = RoundStage(dossier_.problem);
  return stage >= 0 &&
         (IsBusy() || Room(dossier_.problem.stages(stage).round()) <= tasks_.generations().open);
}

void Rounds::Advance() {
  const int stage = RoundStage(dossier_.problem);
  if (stage >= 0 && !IsBusy() && Room(dossier_.problem.stages(stage).round()) <= 0 &&
      tasks_.verifications().open == 0)
    Send(stage);
}

bool Rounds::Close() {
  const int stage = RoundStage(dossier_.problem);
  if (stage >= 0 && !IsBusy() &&
      dossier_.progress.last_candidate_id() > dossier_.progress.round().last_candidate_id())
    Send(stage);
  return IsBusy();
}

void Rounds::Send(int stage) {
  const v1::Round& round = dossier_.problem.stages(stage).round();
  stored::RoundProgress& progress = *dossier_.progress.mutable_round();
  v1::Rounds& rounds = *dossier_.mutable_summary().mutable_rounds();
  rounds.set_budget(round.budget());
  const int most = std::min(round.top(), round.budget() - rounds.sent());
  if (most <= 0) return;
  progress.set_generated(dossier_.summary().counts().generated());
  progress.set_last_candidate_id(dossier_.progress.last_candidate_id());
  v1::Event event;
  auto& ids = *event.mutable_round_started()->mutable_candidate_ids();
  const auto offer = [&](const v1::Candidate& candidate) {
    if (ids.size() < most && candidate.has_score() &&
        std::ranges::count(progress.sent_ids(), candidate.id()) == 0) {
      ids.Add(candidate.id());
      progress.add_sent_ids(candidate.id());
    }
    return ids.size() < most;
  };
  for (const int64_t id : dossier_.progress.pinned_ids()) offer(dossier_.candidate(id));
  v1::ListCandidatesRequest best_first;
  best_first.set_order(v1::CANDIDATE_ORDER_BEST);
  dossier_.journal().VisitCandidates(dossier_.id(), best_first, 0, offer);
  if (ids.empty()) return;
  for (const int64_t id : ids)
    tasks_.Post(StageTask(dossier_.problem, v1::TASK_KIND_ROUND, stage, id));
  rounds.set_started(rounds.started() + 1);
  rounds.set_sent(rounds.sent() + ids.size());
  event.mutable_round_started()->set_round(rounds.started());
  dossier_.Emit(event);
}

void Rounds::Judge(const stored::Task& task, Finding finding) {
  tasks_.Close(task.id());
  const v1::Stage& stage = dossier_.problem.stages(task.stage());
  v1::Verdict& verdict = finding.verdict;
  RequireFinished(verdict);
  CompleteVerdict(dossier_.problem, task.stage(), "", verdict);
  finding.Store(dossier_, task);
  NoteResult(dossier_, stage, !verdict.has_failure());
  dossier_.memory().NoteRuledOut(verdict, task.candidate_id());
  v1::Candidate after = dossier_.candidate(task.candidate_id());
  v1::Measurement& measurement = *after.mutable_measurement();
  if (measurement.round() == 0) measurement.set_round(dossier_.summary().rounds().started());
  measurement.set_feedback(HeadAndTail(verdict.feedback(), kMaxMessageBytes));
  const std::string& metric =
      stage.has_rubric() && !verdict.metrics().contains(stage.round().by().metric())
          ? stage.name()
          : stage.round().by().metric();
  if (verdict.metrics().contains(metric)) measurement.set_score(verdict.metrics().at(metric));
  if (verdict.has_failure()) {
    // It is pending while a rescoring is under way, and then has only some of its metrics.
    if (after.status() == v1::CANDIDATE_STATUS_PENDING) after.clear_metrics();
    after.set_status(v1::CANDIDATE_STATUS_FAILED);
    *after.mutable_failure() = verdict.failure();
    after.clear_score();
    after.clear_audit();
  }
  history_.Change(after, CandidateHistory::Cause::kAmendment);
}

std::optional<v1::Document> RoundResults(storage::Reader& reader, const stored::Progress& progress,
                                         const v1::Problem& problem) {
  const int stage = RoundStage(problem);
  if (stage < 0) return std::nullopt;
  const v1::Criterion& by = problem.stages(stage).round().by();
  // The best, and then the latest.
  std::vector<int64_t> ids(progress.round().leader_ids().begin(),
                           progress.round().leader_ids().end());
  ids.insert(ids.end(), progress.round().sent_ids().rbegin(), progress.round().sent_ids().rend());
  absl::flat_hash_set<int64_t> told;
  std::string text;
  for (const int64_t id : ids) {
    if (std::ssize(text) + 3 * static_cast<int64_t>(kBytesOfEach) > kMaxMeasuredBytes) break;
    const v1::Candidate candidate = reader.GetCandidate(progress.problem_id(), id);
    if (!candidate.has_measurement() || candidate.has_veto() || !told.insert(id).second) continue;
    const v1::Measurement& measurement = candidate.measurement();
    absl::StrAppend(&text, "\n\nRound ", measurement.round(), ": ",
                    OneLine(reader.GetContent(progress.problem_id(), id), kBytesOfEach),
                    "\nResult: ", candidate.has_failure() ? "failed" : "passed",
                    measurement.has_score() ? ", " + FormatScore(measurement.score()) : "",
                    measurement.feedback().empty() ? "" : ". ",
                    OneLine(measurement.feedback(), kBytesOfEach));
  }
  if (text.empty()) return std::nullopt;
  v1::Document document;
  document.set_path("Results of " + problem.stages(stage).name());
  document.set_content(absl::StrCat("These were put to the real test, where the goal is to ",
                                    Word(by.goal()), " `", by.metric(), "`.", text));
  return document;
}

}  // namespace coppice

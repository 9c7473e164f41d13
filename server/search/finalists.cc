#include "server/search/finalists.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "base/problem/approach.h"
#include "base/problem/cascade.h"

namespace coppice {
namespace {

v1::Finalist AsFinalist(const Dossier& dossier, const v1::Candidate& candidate) {
  v1::Finalist finalist;
  finalist.set_candidate_id(candidate.id());
  finalist.set_score(candidate.measurement().has_score() ? candidate.measurement().score()
                                                         : candidate.score());
  finalist.set_approach(candidate.approach());
  finalist.set_generator(candidate.expansion().generator());
  finalist.set_copies(1 + dossier.journal().CountDuplicates(dossier.id(), candidate.id()));
  finalist.set_pinned(candidate.pinned());
  finalist.set_empty(candidate.empty());
  return finalist;
}

}  // namespace

std::vector<v1::Candidate> MeasuredCandidates(storage::Reader& reader,
                                              const stored::Progress& progress,
                                              const v1::Problem& problem, bool before_audit) {
  std::vector<v1::Candidate> measured;
  for (const int64_t id : progress.round().sent_ids()) {
    v1::Candidate candidate = reader.GetCandidate(progress.problem_id(), id);
    if (before_audit) candidate = BeforeAudit(std::move(candidate));
    if (candidate.has_score() && candidate.has_measurement())
      measured.push_back(std::move(candidate));
  }
  std::ranges::stable_sort(measured, std::greater<>(), [&](const v1::Candidate& each) {
    return FitnessAsFinalist(
        problem, each, each.measurement().has_score() ? each.measurement().score() : each.score());
  });
  return measured;
}

std::vector<v1::Finalist> BestFinalists(const Dossier& dossier, int most, bool per_approach) {
  std::vector<v1::Finalist> finalists;
  absl::flat_hash_set<std::string> approaches;
  const auto admit = [&](const v1::Candidate& candidate) {
    // An empty patch leads only while nothing else is as good.
    if (finalists.size() == 1 && finalists[0].empty() && !candidate.empty() &&
        finalists[0].score() == candidate.score())
      finalists.clear();
    if ((!candidate.empty() || finalists.empty()) &&
        (!per_approach || approaches.insert(ApproachKey(candidate.approach())).second))
      finalists.push_back(AsFinalist(dossier, candidate));
    return std::ssize(finalists) < most || (finalists.size() == 1 && finalists[0].empty());
  };
  for (const v1::Candidate& measured :
       MeasuredCandidates(dossier.journal(), dossier.progress, dossier.problem, false)) {
    if (!admit(measured)) break;
  }
  v1::ListCandidatesRequest best_first;
  best_first.set_order(v1::CANDIDATE_ORDER_BEST);
  if (finalists.empty()) dossier.journal().VisitCandidates(dossier.id(), best_first, 0, admit);
  finalists.resize(std::min<size_t>(finalists.size(), most));
  return finalists;
}

std::vector<v1::Finalist> Finalists(const Dossier& dossier, const v1::SelectionSettings& settings) {
  std::vector<v1::Finalist> finalists =
      BestFinalists(dossier, settings.finalists(), settings.per_approach());
  for (const int64_t id : dossier.progress.pinned_ids()) {
    const v1::Candidate pinned = dossier.candidate(id);
    if (pinned.has_score() && std::ranges::count(finalists, id, &v1::Finalist::candidate_id) == 0)
      finalists.push_back(AsFinalist(dossier, pinned));
  }
  return finalists;
}

Fitness FitnessAsFinalist(const v1::Problem& problem, const v1::Candidate& candidate,
                          double score) {
  const v1::Objective& objective = problem.objective();
  const int round = RoundStage(problem);
  if (round < 0)
    return {Oriented(objective.goal(), score), FitnessOf(objective, candidate).tie_break};
  return {candidate.measurement().has_score()
              ? Oriented(problem.stages(round).round().by().goal(), score)
              : kWorst,
          Oriented(objective.goal(), candidate.score())};
}

}  // namespace coppice

#include "tests/durability/rebuild.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "base/problem/approach.h"
#include "base/problem/cascade.h"
#include "base/problem/objective.h"
#include "server/search/approaches.h"
#include "server/search/finalists.h"

namespace coppice::durability {
namespace {

// By name. What is zero or empty is left out.
using Facts = std::map<std::string, std::string>;

void State(Facts& facts, const std::string& name, double value) {
  if (std::abs(value) > 1e-6) facts[name] = absl::StrFormat("%.4f", value);
}

std::optional<std::string> FirstDifference(Facts kept, Facts rebuilt) {
  for (const auto& [name, value] : kept) rebuilt[name];
  for (const auto& [name, value] : rebuilt) {
    if (kept[name] != value)
      return absl::StrCat(name, " is `", kept[name], "`, and a rebuild gives `", value, "`");
  }
  return std::nullopt;
}

void StateLessons(storage::Reader& reader, const std::string& space, Facts& facts) {
  reader.VisitLessons(space, 0, [&](const v1::Lesson& lesson) {
    if (lesson.kind() == v1::LESSON_KIND_MISJUDGING_TEST) return true;
    State(facts, "the count of " + lesson.message(), static_cast<double>(lesson.count()));
    State(facts, "the mends of " + lesson.message(), static_cast<double>(lesson.mends()));
    State(facts, "the gain of " + lesson.message(), lesson.gain());
    return true;
  });
}

void StateApproaches(storage::Reader& reader, const stored::Progress& progress, Facts& facts) {
  reader.VisitApproaches(progress.problem_id(), 0, [&](const stored::Approach& each) {
    facts["the approach " + each.approach().name()] = each.ShortDebugString();
    return true;
  });
  facts["the approaches"] = progress.summary().approaches().ShortDebugString();
}

Facts KeptFacts(storage::Journal& journal, const stored::Progress& progress) {
  Facts facts;
  const v1::Summary& summary = progress.summary();
  for (const auto& [name, yield] : summary.generators()) {
    State(facts, "passes of " + name, static_cast<double>(yield.passed()));
    State(facts, "gains of " + name, static_cast<double>(yield.gains()));
  }
  State(facts, "the leader", static_cast<double>(progress.leader().id()));
  State(facts, "the leader's score", progress.leader().score());
  State(facts, "the groundwork", static_cast<double>(progress.groundwork()));
  for (const int64_t id : progress.pinned_ids()) State(facts, absl::StrCat("the pin of #", id), 1);
  if (!progress.round().leader_ids().empty())
    State(facts, "the round's leader", static_cast<double>(progress.round().leader_ids(0)));
  StateLessons(journal, summary.namespace_(), facts);
  StateApproaches(journal, progress, facts);
  return facts;
}

void StateCandidates(const Dossier& dossier, Facts& facts) {
  std::map<std::string, double> sums;
  v1::Candidate leader;
  const v1::Objective& objective = dossier.problem.objective();
  dossier.journal().VisitCandidates(dossier.id(), {}, 0, [&](const v1::Candidate& each) {
    if (each.origin() == v1::ORIGIN_GENERATED) {
      sums["passes of " + each.expansion().generator()] += each.has_score() ? 1 : 0;
      sums["gains of " + each.expansion().generator()] += each.gained() ? 1 : 0;
    }
    if (each.status() == v1::CANDIDATE_STATUS_PENDING &&
        (each.origin() == v1::ORIGIN_SEED || each.id() <= dossier.progress.rescored_through()))
      ++sums["the groundwork"];
    if (each.pinned()) sums[absl::StrCat("the pin of #", each.id())] = 1;
    if (each.has_score() &&
        (!leader.has_score() || FitnessOf(objective, each) > FitnessOf(objective, leader)))
      leader = each;
    return true;
  });
  sums["the leader"] = static_cast<double>(leader.id());
  sums["the leader's score"] = leader.score();
  const auto measured =
      MeasuredCandidates(dossier.journal(), dossier.progress, dossier.problem, true);
  if (!measured.empty()) sums["the round's leader"] = static_cast<double>(measured[0].id());
  for (const auto& [name, value] : sums) State(facts, name, value);
}

Facts RebuiltFacts(storage::Journal& journal, const stored::Progress& progress) {
  journal.connection().RunScript("SAVEPOINT rebuild");
  const absl::Cleanup undo = [&] {
    journal.connection().RunScript("ROLLBACK TO rebuild; RELEASE rebuild");
  };
  World world = {journal};
  Dossier dossier = {world, progress,
                     journal.GetProblem(progress.problem_id(), progress.revision())};
  dossier.problem.mutable_memory()->set_namespace_("rebuilt");
  Facts facts;
  StateCandidates(dossier, facts);
  // Parents first, since a mend is counted on its parent's lesson.
  journal.VisitCandidates(dossier.id(), {}, 0, [&](const v1::Candidate& each) {
    if (each.status() != v1::CANDIDATE_STATUS_PENDING)
      dossier.memory().Learn(BeforeAudit(each), "");
    return true;
  });
  journal.ForgetApproaches(dossier.id());
  approaches::Rebuild(dossier);
  StateLessons(journal, "rebuilt", facts);
  StateApproaches(journal, dossier.progress, facts);
  return facts;
}

// What no score could make right.
std::optional<std::string> WrongCandidate(storage::Journal& journal,
                                          const stored::Progress& progress) {
  const v1::Problem problem = journal.GetProblem(progress.problem_id(), progress.revision());
  std::optional<std::string> wrong;
  std::set<int64_t> overruled;
  journal.VisitDecisions(progress.problem_id(), 0, [&](const v1::Decision& decision) {
    if (decision.kind() == v1::DECISION_KIND_OVERRULE)
      overruled.insert(decision.descendants() ? 0 : decision.candidate_id());
    return true;
  });
  journal.VisitCandidates(progress.problem_id(), {}, 0, [&](const v1::Candidate& each) {
    if (!each.has_score() || overruled.contains(each.id()) || overruled.contains(0)) return true;
    if (IsBanned(problem.approaches(), each.approach()))
      wrong = absl::StrCat("#", each.id(), " has passed, though its approach is banned");
    if (SizeFailure(problem, each.size_bytes()))
      wrong = absl::StrCat("#", each.id(), " has passed, though it is too large");
    for (const v1::Waiver& waiver : each.waivers()) {
      if (progress.stages().contains(waiver.gate()) &&
          progress.stages().at(waiver.gate()).passed_one())
        wrong = absl::StrCat("#", each.id(), " keeps a waiver of a stage that another has passed");
    }
    return true;
  });
  if (progress.has_winner() &&
      !journal.GetCandidate(progress.problem_id(), progress.winner().id()).has_score())
    wrong = "the winner has no score";
  return wrong;
}

std::optional<std::string> WrongExample(storage::Journal& journal,
                                        const stored::Progress& progress) {
  std::optional<std::string> wrong;
  const auto stands = [&](int64_t id) {
    return id != 0 && !journal.GetCandidate(progress.problem_id(), id).has_veto();
  };
  journal.VisitLessons(progress.summary().namespace_(), 0, [&](const v1::Lesson& lesson) {
    if ((lesson.kind() == v1::LESSON_KIND_WORKED && lesson.count() > 0 &&
         !stands(lesson.example().candidate_id())) ||
        (lesson.mends() > 0 && !stands(lesson.mend().candidate_id())))
      wrong = absl::StrCat("the lesson on ", lesson.message(), " names no candidate that stands");
    return true;
  });
  return wrong;
}

}  // namespace

std::optional<std::string> DifferenceFromRebuild(storage::Journal& journal,
                                                 const stored::Progress& progress) {
  if (auto wrong = WrongCandidate(journal, progress)) return wrong;
  if (auto wrong = WrongExample(journal, progress)) return wrong;
  const Facts kept = KeptFacts(journal, progress);
  return FirstDifference(kept, RebuiltFacts(journal, progress));
}

std::optional<std::string> DifferenceInPolicy(storage::Journal& journal, Search& search,
                                              const stored::Progress& progress) {
  const v1::Problem problem = journal.GetProblem(progress.problem_id(), progress.revision());
  const auto facts_of = [&](const Strategy& strategy) {
    Facts facts;
    for (int64_t id = 1; id <= progress.last_candidate_id(); ++id) {
      const Node& node = strategy.chooser().history()[id];
      facts[absl::StrCat("to the policy, #", id)] =
          absl::StrCat(static_cast<int>(node.outcome), " at ", node.fitness.score);
    }
    return facts;
  };
  return FirstDifference(facts_of(search.strategy()),
                         facts_of(Strategy(journal, progress, problem)));
}

}  // namespace coppice::durability

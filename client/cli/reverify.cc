#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/problem/cascade.h"
#include "base/problem/objective.h"
#include "base/problem/selectors.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/render_selection.h"
#include "client/cli/side_work.h"
#include "nlohmann/json.hpp"

namespace coppice {
namespace {

constexpr size_t kRowsShown = 10;

struct Entrant {
  int64_t id = 0;
  v1::Standing before;
  v1::Standing after;
  std::string outcome;
  // From 1; 0 for one that has no score.
  int old_rank = 0;
  int new_rank = 0;
};

void Rank(std::vector<Entrant>& entrants, v1::Goal goal, v1::Standing Entrant::*standing,
          int Entrant::*rank) {
  std::ranges::sort(entrants, std::greater<>(), [&](const Entrant& each) {
    return std::tuple((each.*standing).has_score(), Oriented(goal, (each.*standing).score()),
                      -each.id);
  });
  int place = 0;
  for (Entrant& each : entrants) each.*rank = (each.*standing).has_score() ? ++place : 0;
}

// In their new order.
absl::StatusOr<std::vector<Entrant>> ReadRanking(const Session& session, v1::Goal old_goal,
                                                 v1::Goal goal) {
  std::vector<Entrant> entrants;
  auto request = About<v1::ListCandidatesRequest>(session.problem);
  request.set_page_size(1000);
  RETURN_IF_ERROR(session.client.ForEachPage(request, [&](const v1::ListCandidatesResponse& page) {
    for (const v1::Candidate& each : page.candidates()) {
      if (each.has_previous() && !each.has_veto())
        entrants.push_back(
            {each.id(), each.previous(), StandingOf(BeforeAudit(each)), OutcomeText(each)});
    }
    return true;
  }));
  Rank(entrants, old_goal, &Entrant::before, &Entrant::old_rank);
  Rank(entrants, goal, &Entrant::after, &Entrant::new_rank);
  return entrants;
}

std::string RankingText(const std::vector<Entrant>& entrants) {
  const auto rank = [](int place) { return place == 0 ? "-" : absl::StrCat(place); };
  const auto count = [&](const auto& holds) { return std::ranges::count_if(entrants, holds); };
  const auto waits = [](const Entrant& each) {
    return each.after.status() == v1::CANDIDATE_STATUS_PENDING;
  };
  std::string table =
      absl::StrFormat("%-5s %-5s %-8s %-16s %s\n", "NOW", "WAS", "ID", "BEFORE", "AFTER");
  for (const Entrant& each : entrants) {
    const auto leads = [](int place) { return place > 0 && place <= static_cast<int>(kRowsShown); };
    if (leads(each.new_rank) || leads(each.old_rank))
      absl::StrAppendFormat(
          &table, "%-5s %-5s #%-7d %-16s %s\n", rank(each.new_rank), rank(each.old_rank), each.id,
          each.before.has_score() ? FormatScore(each.before.score()) : Word(each.before.status()),
          each.outcome);
  }
  return table + "\n" +
         Row("changed",
             absl::StrCat("of ", entrants.size(), " candidates, ", count([](const Entrant& each) {
                            return each.old_rank > 0 && each.new_rank > 0 &&
                                   each.before.score() != each.after.score();
                          }),
                          " have another score, ", count([&](const Entrant& each) {
                            return each.old_rank > 0 && each.new_rank == 0 && !waits(each);
                          }),
                          " no longer pass, and ", count([](const Entrant& each) {
                            return each.old_rank == 0 && each.new_rank > 0;
                          }),
                          " now do")) +
         Row("pending",
             count(waits) == 0
                 ? ""
                 : absl::StrCat(count(waits),
                                " wait for a judge or a person, and go on with the search"));
}

Json RankingJson(const std::vector<Entrant>& entrants) {
  Json rows = Json::array();
  for (const Entrant& each : entrants) {
    Json& row = rows.emplace_back(
        Json{{"id", each.id}, {"before", ToJson(each.before)}, {"after", ToJson(each.after)}});
    if (each.old_rank > 0) row["before"]["rank"] = each.old_rank;
    if (each.new_rank > 0) row["after"]["rank"] = each.new_rank;
  }
  return rows;
}

absl::StatusOr<bool> VerifiersAreIdle(const Session& session) {
  bool idle = true;
  RETURN_IF_ERROR(session.client.ForEachPage(
      About<v1::ListTasksRequest>(session.problem), [&](const v1::ListTasksResponse& page) {
        return idle = std::ranges::none_of(page.tasks(), [](const v1::OpenTask& task) {
                 return task.role() == v1::ROLE_VERIFY && !task.has_manual();
               });
      }));
  return idle;
}

class Reverifier : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("PROBLEM", location_,
                   "The folder with the mended verifier, or its problem.yaml");
    target_.DeclarePlace(flags);
    flags.Text("--name", "NAME", target_.name, "The stored problem, where there are several");
    work_.Declare(flags);
    flags.Switch("--json", json_,
                 "Print every candidate's rank before and after, and the summary, as JSON");
  }

  absl::StatusOr<int> Run() override {
    work_.CatchSignals();
    ASSIGN_OR_RETURN(const v1::Problem stored, StoredProblem());
    ASSIGN_OR_RETURN(const ProblemFile loaded, Mended(stored));
    ASSIGN_OR_RETURN(const Session session, target_.Open(Target::Access::kWrite));
    RETURN_IF_ERROR(Submit(session.client, loaded, true, true).status());
    RETURN_IF_ERROR(
        work_.Finish(session, {v1::ROLE_VERIFY}, [&] { return VerifiersAreIdle(session); }));
    ASSIGN_OR_RETURN(const auto ranking, ReadRanking(session, stored.objective().goal(),
                                                     loaded.problem.objective().goal()));
    ASSIGN_OR_RETURN(const auto now,
                     session.client.Send(About<v1::GetSummaryRequest>(session.problem)));
    Print(json_ ? Dump({{"ranking", RankingJson(ranking)}, {"summary", ToJson(now.summary())}}, 2) +
                      "\n"
                : RankingText(ranking) + Row("best", BestText(now.summary())));
    return now.summary().has_best() ? kSuccess : kNothingPassed;
  }

 private:
  // The database is closed again before the problem's folder is read.
  absl::StatusOr<v1::Problem> StoredProblem() {
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    ASSIGN_OR_RETURN(const auto found,
                     session.client.Send(About<v1::GetProblemRequest>(session.problem)));
    return found.problem();
  }

  // The search keeps its generators, policy and budget, which flags may have set.
  absl::StatusOr<ProblemFile> Mended(const v1::Problem& stored) const {
    v1::Problem judged = stored;
    const std::vector<v1::Model*> judges = JudgeModels(judged);
    const auto first = std::ranges::find_if(stored.generators(), &v1::Generator::has_model);
    Overrides overrides = {.name = stored.name(), .policy = stored.search().policy()};
    if (std::ranges::count_if(stored.generators(), &v1::Generator::has_model) <= 1)
      overrides.model = first != stored.generators().end() ? first->model().name()
                        : judges.empty()                   ? ""
                                                           : judges[0]->name();
    ASSIGN_OR_RETURN(ProblemFile loaded, ProblemFile::Load(location_, overrides));
    *loaded.problem.mutable_generators() = stored.generators();
    *loaded.problem.mutable_search() = stored.search();
    *loaded.problem.mutable_budget() = stored.budget();
    return loaded;
  }

  std::string location_;
  Target target_;
  SideWork work_;
  bool json_ = false;
};

}  // namespace

CommandEntry ReverifyCommand() {
  return {
      "reverify",
      "Score the stored candidates again with a mended verifier, and show how the ranking changed",
      "coppice reverify my-problem --db coppice-out/my-problem", std::make_unique<Reverifier>()};
}

}  // namespace coppice

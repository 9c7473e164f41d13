#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/problem/objective.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/target.h"

namespace coppice {
namespace {

constexpr char kPopulationColumns[] = "%-12s %8s  %-9s %-15s %s\n";

std::string ScoreText(const v1::Member& member) {
  return member.has_score() ? FormatScore(member.score()) : "-";
}

class PopulationLister : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Text(
        "--members", "POPULATION", population_,
        "List the members of one, as `front` or `island 2`. A lone population's are listed anyway");
    flags.Switch("--json", json_, "Print the populations, or with --members those, as JSON Lines");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    if (population_.empty()) RETURN_IF_ERROR(ListPopulations(session));
    if (!population_.empty()) RETURN_IF_ERROR(ListMembers(session));
    return kSuccess;
  }

 private:
  absl::Status ListPopulations(const Session& session) {
    auto request = About<v1::ListPopulationsRequest>(session.problem);
    request.set_page_size(1000);
    std::vector<v1::Population> all;
    RETURN_IF_ERROR(
        session.client.ForEachPage(request, [&](const v1::ListPopulationsResponse& page) {
          all.insert(all.end(), page.populations().begin(), page.populations().end());
          return true;
        }));
    if (!json_)
      Print(absl::StrFormat(kPopulationColumns, "POPULATION", "MEMBERS", "BEST", "SCORE", "STATE"));
    for (const v1::Population& each : all) {
      Print(json_ ? ToJsonText(each) + "\n"
                  : absl::StrFormat(
                        kPopulationColumns, each.name(), absl::StrCat(each.members()),
                        each.has_best() ? absl::StrCat("#", each.best().candidate_id()) : "-",
                        ScoreText(each.best()),
                        each.convergence().has_distance() || each.convergence().idle_results() > 0
                            ? absl::StrCat(each.state(), "; ", Word(each.convergence().diagnosis()))
                            : each.state()));
    }
    if (json_ || all.size() != 1 || all[0].members() == 0) return absl::OkStatus();
    Print("\n");
    population_ = all[0].name();
    return absl::OkStatus();
  }

  absl::Status ListMembers(const Session& session) const {
    ASSIGN_OR_RETURN(const auto status,
                     session.client.Send(About<v1::GetSummaryRequest>(session.problem)));
    auto request = About<v1::ListMembersRequest>(session.problem);
    request.set_population(population_);
    request.set_page_size(1000);
    bool first = !json_;
    return session.client.ForEachPage(request, [&](const v1::ListMembersResponse& page) {
      if (std::exchange(first, false))
        Print(absl::StrFormat("%-9s %-15s %s\n", "MEMBER", "SCORE", "PLACE"));
      for (const v1::Member& member : page.members()) {
        Print(json_ ? ToJsonText(member) + "\n"
                    : absl::StrFormat(
                          "#%-8d %-15s %s\n", member.candidate_id(), ScoreText(member),
                          Printable(OthersText(session, status.summary().objective(), member) +
                                    member.place())));
      }
      return true;
    });
  }

  // A front of trade-offs says little without its further objectives.
  static std::string OthersText(const Session& session, const v1::Objective& objective,
                                const v1::Member& member) {
    if (objective.others().empty()) return "";
    auto request = About<v1::GetCandidateRequest>(session.problem);
    request.set_id(member.candidate_id());
    const auto found = session.client.Send(request);
    std::string text;
    for (const v1::Criterion& other : objective.others()) {
      const auto value = found.ok() ? MetricOf(found->candidate(), other.metric()) : std::nullopt;
      absl::StrAppend(&text, other.metric(), " ", value ? FormatScore(*value) : "unknown", ", ");
    }
    return text;
  }

  Target target_;
  std::string population_;
  bool json_ = false;
};

}  // namespace

CommandEntry PopulationsCommand() {
  return {"populations",
          "List what the policy builds on: its lines, islands, cells or Pareto front",
          "coppice populations --members 'island 2' --db coppice-out/bin-packing",
          std::make_unique<PopulationLister>()};
}

}  // namespace coppice

#include "server/search/cautions.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/problem/cascade.h"
#include "base/signals/signal.h"
#include "base/text.h"
#include "server/search/baselines.h"
#include "server/search/leaps.h"

namespace coppice {
namespace {

std::string WaiverText(int64_t id, const v1::Waiver& waiver) {
  const std::string what =
      waiver.has_failure() ? ": " + OneLine(Headline(waiver.failure().signal()), 300) : "";
  if (waiver.decision_id() != 0)
    return absl::StrCat("#", id, " was let past `", waiver.gate(), "` by decision ",
                        waiver.decision_id(), what);
  return absl::StrCat("every candidate failed stage `", waiver.gate(), "`, so all went on. #", id,
                      " failed it with", what);
}

void DescribeTests(const Dossier& dossier, const v1::Stage& stage, const v1::Candidate& winner,
                   v1::Selection& selection) {
  if (stage.command().shell() == "true") return selection.add_cautions("no tests were run");
  selection.add_evidence(absl::StrCat(stage.name(), ": on the untouched code ",
                                      dossier.progress.stages().at(stage.name()).baseline()));
  const v1::Baseline baseline =
      LatestBaseline(dossier.journal(), dossier.id(), stage.name()).baseline();
  if (baseline.clean_runs() == 0 && baseline.passing().empty() &&
      (!winner.metrics().contains("fixed") || winner.metrics().at("fixed") == 0))
    selection.add_cautions(absl::StrCat("no test of stage `", stage.name(),
                                        "` is known to pass, with #", winner.id(),
                                        " or without, so it may have checked nothing"));
}

}  // namespace

void AddCautions(const Dossier& dossier, v1::Selection& selection) {
  const v1::Candidate winner = dossier.candidate(selection.winner_id());
  const int64_t id = winner.id();
  for (const v1::Stage& stage : dossier.problem.stages()) {
    if (stage.has_regression() && dossier.progress.stages().contains(stage.name()))
      DescribeTests(dossier, stage, winner, selection);
  }
  if (!winner.cut_off().empty())
    selection.add_cautions(
        absl::StrCat("the author of #", id, " did not finish: ", winner.cut_off()));
  for (const v1::Waiver& waiver : winner.waivers()) selection.add_cautions(WaiverText(id, waiver));
  if (const int64_t leap = LeapBehind(dossier, id); leap != 0)
    selection.add_cautions(absl::StrCat(
        "#", id, leap == id ? "" : absl::StrCat(" descends from #", leap, ", which"),
        " leapt far ahead of all before it; check that it does not exploit the verifier"));
  if (const int round = RoundStage(dossier.problem); round >= 0 && !winner.has_measurement())
    selection.add_cautions(absl::StrCat("#", id, " has not been through stage `",
                                        dossier.problem.stages(round).name(), "`"));
  if (!winner.left_out().empty())
    selection.add_cautions(
        absl::StrCat("changes that the author of #", id,
                     " also made are left out: ", absl::StrJoin(winner.left_out(), "; ")));
  if (selection.cut_short())
    selection.add_cautions(
        "the budget could not pay for all its trials, so it went by those that it had");
}

}  // namespace coppice

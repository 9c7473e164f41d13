#include "client/cli/render.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/enums.h"
#include "base/json.h"
#include "base/models/prices.h"
#include "base/signals/signal.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "base/usage.h"
#include "client/cli/command.h"
#include "client/cli/render_selection.h"

namespace coppice {
namespace {

std::string StateWords(v1::ProblemState state, v1::StopReason stop, v1::PauseReason pause) {
  if (state == v1::PROBLEM_STATE_RUNNING) return Word(state);
  return absl::StrCat(Word(state), " (",
                      state == v1::PROBLEM_STATE_FINISHED ? Word(stop) : Word(pause), ")");
}

// For a share from 0 to 1.
const char* Bar(double share) {
  static constexpr std::array kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  return kBars[std::lround(std::clamp(share, 0.0, 1.0) * (kBars.size() - 1))];
}

std::string SettledText(const v1::CandidateSettled& settled) {
  const std::string who = absl::StrCat(settled.origin() == v1::ORIGIN_SEED ? "seed #" : "#",
                                       settled.candidate_id(), " ");
  if (settled.has_score())
    return absl::StrCat(
        who, settled.best() ? "is the best so far: " : "passed: ", FormatScore(settled.score()));
  if (settled.status() == v1::CANDIDATE_STATUS_FAILED)
    return who + "failed: " + Word(settled.failure_kind());
  if (settled.status() == v1::CANDIDATE_STATUS_VETOED) return who + "is vetoed";
  return who +
         (settled.status() == v1::CANDIDATE_STATUS_PARTIAL ? "is right so far" : "is a duplicate");
}

std::string ApproachesText(const v1::ApproachCounts& counts) {
  if (counts.seen() + counts.wanted() == 0) return "";
  return absl::StrCat(counts.seen(), " seen",
                      counts.wanted() > 0 ? absl::StrCat(", ", counts.succeeded(), " of ",
                                                         counts.wanted(), " succeeded")
                                          : "",
                      counts.used_up() > 0 ? absl::StrCat(", ", counts.used_up(), " used up") : "");
}

std::string DiversityText(const v1::Summary& summary) {
  if (summary.diversity().empty()) return "";
  double widest = 1e-9;
  for (const v1::Diversity& each : summary.diversity()) widest = std::max(widest, each.spread());
  const v1::Diversity& last = *summary.diversity().rbegin();
  std::string text =
      absl::StrFormat("spread %.2f, repeats %.0f%%  ", last.spread(), 100 * last.repeats());
  for (const v1::Diversity& each : summary.diversity())
    text += summary.diversity_size() > 1 ? Bar(each.spread() / widest) : "";
  return text;
}

std::string ConvergenceText(const v1::Convergence& convergence) {
  if (convergence.diagnosis() == v1::DIAGNOSIS_UNSPECIFIED) return "";
  std::string text = absl::StrCat(Word(convergence.diagnosis()), ": ", convergence.evidence());
  if (convergence.has_distance() && convergence.basis() != v1::DISTANCE_BASIS_BEST)
    absl::StrAppend(&text, "; distance ", FormatScore(convergence.distance()), " (",
                    Word(convergence.basis()), ")");
  return text;
}

std::string AuditsText(const v1::Summary& summary) {
  if (!summary.has_audits()) return "";
  const v1::Audits& audits = summary.audits();
  std::string text = absl::StrCat(audits.passed(), " passed, ", audits.vetoed(), " vetoed");
  if (audits.scored() > 1)
    absl::StrAppend(&text, "; their mean gap to the holdout is ", FormatScore(audits.mean_gap()));
  if (summary.best().has_holdout_score())
    absl::StrAppend(&text, "\nthe best scores ", FormatScore(summary.best().holdout_score()),
                    " on the holdout, a gap of ", FormatScore(summary.best().holdout_gap()));
  return text;
}

std::string OwnersText(const v1::Candidate& candidate) {
  std::string text = candidate.pinned() ? "pinned\n" : "";
  if (candidate.has_veto())
    absl::StrAppend(&text, "vetoed by decision ", candidate.veto().decision_id(), "\n");
  for (const v1::Waiver& waiver : candidate.waivers())
    absl::StrAppend(&text, "let past `", waiver.gate(), "` ",
                    waiver.decision_id() == 0 ? "since all failed it"
                                              : absl::StrCat("by decision ", waiver.decision_id()),
                    waiver.has_failure() ? ": " + Headline(waiver.failure().signal()) : "", "\n");
  return text +
         (candidate.leap() ? "a leap in score: check that it does not exploit the verifier" : "");
}

std::string MeasurementText(const v1::Measurement& measurement) {
  if (measurement.round() == 0) return "";
  return absl::StrCat("in round ", measurement.round(),
                      measurement.has_score() ? ": " + FormatScore(measurement.score()) : "", "\n",
                      measurement.feedback());
}

std::string YieldText(const v1::Summary& summary) {
  if (summary.generators_size() < 2) return "";
  std::string text;
  for (const auto& [name, yield] :
       std::map<std::string, v1::Yield>(summary.generators().begin(), summary.generators().end())) {
    const std::string spent = SpendText(yield.spent());
    absl::StrAppend(&text, name, ": ", yield.gains(), " of ", yield.candidates(),
                    " beat their parent", spent.empty() ? "" : ", ", spent, "\n");
  }
  return text;
}

}  // namespace

std::string StateText(const v1::Summary& summary) {
  return StateWords(summary.state(), summary.stop_reason(), summary.pause_reason());
}

std::string BudgetText(const v1::Budget& budget) {
  std::vector<std::string> parts;
  if (budget.has_candidates()) parts.push_back(absl::StrCat(budget.candidates(), " candidates"));
  if (budget.has_tokens()) parts.push_back(absl::StrCat(budget.tokens(), " tokens"));
  if (budget.has_cost_usd()) parts.push_back(FormatMoney(budget.cost_usd()));
  if (budget.has_time()) parts.push_back(FormatSpan(FromProto(budget.time())));
  return absl::StrJoin(parts, ", ");
}

std::string AuditText(const v1::Audit& audit) {
  const std::string scores = absl::StrCat(
      "visible score ", FormatScore(audit.visible_score()),
      audit.has_holdout_score() ? ", holdout score " + FormatScore(audit.holdout_score()) : "");
  if (!audit.has_failure())
    return absl::StrCat("passed ", absl::StrJoin(audit.passed_stages(), ", "), "; ", scores);
  return absl::StrCat("vetoed by ", audit.failure().stage(), "; ", scores, ": ",
                      Explain(audit.failure()));
}

std::string CountsText(const v1::Summary& summary) {
  const v1::Counts& counts = summary.counts();
  return absl::StrCat(
      counts.generated(), " generated",
      counts.submitted() > 0 ? absl::StrCat(", ", counts.submitted(), " submitted") : "", ": ",
      counts.passed(), " passed, ", counts.failed(), " failed, ", counts.duplicate(), " duplicate",
      counts.partial() > 0 ? absl::StrCat(", ", counts.partial(), " partial") : "",
      counts.vetoed() > 0 ? absl::StrCat(", ", counts.vetoed(), " vetoed") : "",
      counts.pending() > 0 ? absl::StrCat(", ", counts.pending(), " pending") : "");
}

std::string SpendText(const v1::Usage& usage) {
  if (Tokens(usage) == 0 && usage.cost_usd() == 0) return "";
  return absl::StrCat(
      usage.cost_usd() > 0 ? FormatMoney(usage.cost_usd()) + ", " : "", usage.input_tokens(),
      " tokens in",
      usage.cached_tokens() > 0 ? absl::StrCat(" (", usage.cached_tokens(), " cached)") : "", ", ",
      usage.output_tokens(), " out",
      usage.reasoning_tokens() > 0 ? absl::StrCat(" (", usage.reasoning_tokens(), " reasoning)")
                                   : "",
      usage.estimated() ? " (partly estimated)" : "");
}

std::string Sparkline(const v1::Summary& summary) {
  constexpr int kWidth = 16;
  const auto& trend = summary.improvements();
  if (trend.size() < 2) return "";
  const v1::Counts& counts = summary.counts();
  const int64_t last_id =
      std::max(counts.generated() + counts.submitted(), trend.rbegin()->candidate_id());
  // Halved, so that the difference of two huge scores stays finite.
  const double range = trend.rbegin()->score() / 2 - trend[0].score() / 2;
  std::string line;
  int reached = 0;
  for (int column = 0; column < kWidth; ++column) {
    while (reached + 1 < trend.size() &&
           trend[reached + 1].candidate_id() <= last_id * column / (kWidth - 1))
      ++reached;
    const double share =
        range == 0 ? 0 : (trend[reached].score() / 2 - trend[0].score() / 2) / range;
    line += Bar(share);
  }
  return line;
}

std::string SummaryText(const v1::Summary& summary) {
  std::string text = Row("problem", summary.name());
  if (summary.has_forked_from())
    text += Row("forked from", absl::StrCat("#", summary.forked_from().candidate_id(), " of ",
                                            summary.forked_from().problem()));
  text += Row(
      "state",
      absl::StrCat(
          StateText(summary), summary.state_message().empty() ? "" : ": ", summary.state_message(),
          absl::StartsWith(summary.stop_rule(), "stop.") ? " (" + summary.stop_rule() + ")" : ""));
  text += Row("best", BestText(summary));
  text += Row("audits", AuditsText(summary));
  text += Row("candidates", CountsText(summary));
  text += Row("classes", ClassesText(summary));
  if (summary.has_rounds())
    text +=
        Row("rounds", absl::StrCat(summary.rounds().started(), ", with ", summary.rounds().sent(),
                                   " of at most ", summary.rounds().budget(), " candidates"));
  text += Row("trend", ConvergenceText(summary.convergence()));
  text += Row("approaches", ApproachesText(summary.approaches()));
  text += Row("diversity", DiversityText(summary));
  text += Row("generators", YieldText(summary));
  text += Row("spent", SpendText(summary.spent()));
  if (const std::string unknown = SpendText(summary.unaccounted()); !unknown.empty())
    text += Row("cut off", "of that, calls that may have cost " + unknown);
  for (const v1::Price& price : summary.prices()) text += Row("price", PriceText(price));
  text += Row("budget", BudgetText(summary.budget()));
  text += Row("time", FormatSpan(FromProto(summary.elapsed())));
  text += Row("policy", absl::StrCat(summary.policy(), ", seed ", summary.seed()));
  text += WaitingRows(summary);
  for (const v1::Warning& warning : summary.warnings()) text += Row("warning", warning.message());
  return text;
}

void PrintSummary(const v1::Summary& summary, bool json) {
  Print(json ? ToJsonText(summary, 2) + "\n" : SummaryText(summary));
}

std::string OutcomeText(const v1::Candidate& candidate) {
  if (candidate.has_score()) return "passed " + FormatScore(candidate.score());
  if (candidate.has_failure()) return "failed (" + Word(candidate.failure().kind()) + ")";
  return candidate.duplicate_of() != 0 ? absl::StrCat("duplicate of #", candidate.duplicate_of())
                                       : Word(candidate.status());
}

std::string ResultText(const v1::Candidate& candidate) {
  const auto list = [](const auto& numbers, absl::string_view joint) {
    std::string text;
    for (const auto& [name, value] : std::map<std::string, double>(numbers.begin(), numbers.end()))
      absl::StrAppend(&text, text.empty() ? "" : joint, name, " = ", FormatScore(value));
    return text;
  };
  const std::string failure = Explain(candidate.failure());
  return absl::StrCat(
      Row("result", OutcomeText(candidate)), Row("failure", failure),
      Row("audit", candidate.has_audit() ? AuditText(candidate.audit()) : ""),
      Row("standing", OwnersText(candidate)),
      Row("measured", MeasurementText(candidate.measurement())),
      Row("skipped", absl::StrJoin(candidate.skipped_stages(), ", ")),
      Row("approach",
          candidate.approach() + (candidate.repeats_approach() ? " (forbidden by then)" : "")),
      Row("metrics", list(candidate.metrics(), "\n")),
      Row("cases", OneLine(list(candidate.cases(), ", "), 1000)),
      Row("feedback",
          absl::StrContains(failure, candidate.feedback()) ? "" : candidate.feedback()));
}

std::string EventText(const v1::Event& event) {
  constexpr size_t kLongest = 1000;
  if (event.has_candidate_settled()) return SettledText(event.candidate_settled());
  if (event.has_warning()) return "warning: " + OneLine(event.warning().message(), kLongest);
  if (event.has_attempt_failed()) {
    const v1::Fault& fault = event.attempt_failed().fault();
    const absl::Duration wait = FromProto(fault.retry_after());
    return absl::StrCat("fault: ", OneLine(fault.message(), kLongest),
                        wait > absl::ZeroDuration() ? "; waiting " + FormatSpan(wait) : "");
  }
  if (event.has_problem_changed())
    return "changed: " + OneLine(absl::StrJoin(event.problem_changed().changes(), "; "), kLongest);
  if (event.has_approach_closed()) {
    const v1::Approach& approach = event.approach_closed();
    return absl::StrCat(
        "the approach `", Printable(approach.name()),
        approach.state() == v1::APPROACH_STATE_SUCCEEDED ? "` has succeeded" : "` is used up");
  }
  if (event.has_diagnosis_changed()) return ConvergenceText(event.diagnosis_changed());
  if (event.has_candidate_audited())
    return OneLine(absl::StrCat("#", event.candidate_audited().candidate_id(), " ",
                                AuditText(event.candidate_audited().audit())),
                   300);
  if (event.has_decided()) return DecisionText(event.decided());
  if (event.has_round_started())
    return absl::StrCat("round ", event.round_started().round(), " sends #",
                        absl::StrJoin(event.round_started().candidate_ids(), ", #"));
  if (const v1::SelectionChanged& selection = event.selection_changed();
      event.has_selection_changed())
    return selection.state() == v1::SELECTION_STATE_DECIDED
               ? absl::StrCat("selected #", selection.winner_id())
               : absl::StrCat("selection ", selection.selection_id(), " is ",
                              Word(selection.state()));
  if (!event.has_state_changed()) return "";
  const v1::StateChanged& change = event.state_changed();
  return absl::StrCat(StateWords(change.state(), change.stop_reason(), change.pause_reason()),
                      change.message().empty() ? "" : ": ", OneLine(change.message(), kLongest));
}

std::string WaitingRows(const v1::Summary& summary) {
  std::string rows;
  for (const auto* lines : {&summary.waiting_for_workers(), &summary.waiting_for_people()}) {
    for (const std::string& line : *lines) rows += Row("waiting", line);
  }
  return rows;
}

std::string Row(absl::string_view label, absl::string_view text) {
  constexpr int kColumn = 12;
  const std::string shown = Printable(absl::StripTrailingAsciiWhitespace(text));
  if (shown.empty()) return "";
  return absl::StrFormat("%-*s%s\n", kColumn, label,
                         absl::StrReplaceAll(shown, {{"\n", "\n" + std::string(kColumn, ' ')}}));
}

std::string Section(absl::string_view title, absl::string_view text) {
  if (text.empty()) return "";
  return Printable(
      absl::StrCat("\n== ", title, " ==\n", text, absl::EndsWith(text, "\n") ? "" : "\n"));
}

std::string BestText(const v1::Summary& summary, bool with_trend) {
  const v1::Best& best = summary.best();
  if (!summary.has_best())
    return summary.counts().vetoed() > 0 || summary.has_audits() ? "every finalist was vetoed"
                                                                 : "nothing has passed";
  const bool measured = summary.rounds().started() > 0 && best.has_selection_id();
  std::string text =
      measured
          ? absl::StrCat("#", best.id(), ", with the result ", FormatScore(best.score()))
          : absl::StrCat("#", best.id(), ", ", summary.objective().metric(), " ",
                         FormatScore(best.score()), " (", Word(summary.objective().goal()), ")");
  if (best.has_interval())
    absl::StrAppendFormat(&text, ", from %.6g to %.6g at 95%%", best.interval().low(),
                          best.interval().high());
  if (!best.waived().empty())
    absl::StrAppend(&text, ", let past ", absl::StrJoin(best.waived(), " and "));
  if (best.unaudited()) text += ", not audited yet";
  if (best.unapproved()) text += ", not signed off";
  const std::string trend = measured || !with_trend ? "" : Sparkline(summary);
  return absl::StrCat(text, trend.empty() ? "" : "  ", trend);
}

std::string TimeText(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M", FromProto(time), absl::LocalTimeZone());
}

std::string ClassesText(const v1::Summary& summary) {
  const v1::Classes& classes = summary.classes();
  if (summary.policy() != "best_of_n" || classes.distinct() == 0) return "";
  return absl::StrCat(classes.distinct(),
                      classes.since_new() == 0
                          ? "; the latest sample was a new one"
                          : absl::StrCat("; none new in the last ", classes.since_new()));
}

}  // namespace coppice

#include "client/cli/render_selection.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/enums.h"
#include "base/problem/selectors.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/render.h"

namespace coppice {
namespace {

using Column = std::pair<const char*, std::string (*)(const v1::Finalist&)>;

std::string ConfirmedText(const v1::Finalist& finalist) {
  const v1::Estimate& estimate = finalist.confirmed();
  if (estimate.runs() == 0) return "";
  return absl::StrCat(
      estimate.has_mean() ? absl::StrFormat("%.6g", estimate.mean()) : "-",
      estimate.has_interval()
          ? absl::StrFormat(" +-%.2g", estimate.interval().high() - estimate.mean())
          : "",
      " in ", estimate.runs(),
      estimate.failures() > 0 ? absl::StrCat(", ", estimate.failures(), " failed") : "");
}

std::string RatingText(const v1::Finalist& finalist) {
  const v1::Rating& rating = finalist.rating();
  if (!finalist.has_rating()) return "";
  return absl::StrFormat("%+.2f +-%.2f, Elo %.0f, won %d of %d", rating.strength(),
                         rating.interval().high() - rating.strength(), rating.elo(), rating.wins(),
                         rating.wins() + rating.losses());
}

const Column kFinalistColumns[] = {
    {"ID", [](const v1::Finalist& each) { return absl::StrCat("#", each.candidate_id()); }},
    {"SCORE", [](const v1::Finalist& each) { return FormatScore(each.score()); }},
    {"FRESH RUNS", ConfirmedText},
    {"HOLDOUT",
     [](const v1::Finalist& each) {
       return each.has_holdout_score() ? FormatScore(each.holdout_score()) : "";
     }},
    {"COPIES",
     [](const v1::Finalist& each) {
       return each.copies() > 1 || each.has_agreement() ? absl::StrCat(each.copies()) : "";
     }},
    {"AGREEMENT",
     [](const v1::Finalist& each) {
       return each.has_agreement() ? absl::StrFormat("%.2f", each.agreement()) : "";
     }},
    {"VOTES",
     [](const v1::Finalist& each) { return each.has_votes() ? absl::StrCat(each.votes()) : ""; }},
    {"STRENGTH", RatingText},
    {"BY", [](const v1::Finalist& each) { return OneLine(each.generator(), 30); }},
    {"NOTE",
     [](const v1::Finalist& each) {
       return each.vetoed() ? "vetoed" : each.pinned() ? "pinned" : OneLine(each.approach(), 40);
     }},
};

std::string FinalistsTable(const v1::Selection& selection) {
  const std::vector<std::vector<std::string>> rows = FinalistRows(selection);
  std::vector<std::string> lines(rows.size());
  for (size_t column = 0; column < rows[0].size(); ++column) {
    int width = 0;
    for (const auto& row : rows) width = std::max(width, static_cast<int>(row[column].size()));
    for (size_t i = 0; i < lines.size(); ++i)
      absl::StrAppendFormat(&lines[i], "%-*s  ", width, rows[i][column]);
  }
  for (std::string& line : lines) absl::StripTrailingAsciiWhitespace(&line);
  return absl::StrJoin(lines, "\n");
}

}  // namespace

std::vector<std::vector<std::string>> FinalistRows(const v1::Selection& selection) {
  std::vector<std::vector<std::string>> rows(selection.finalists_size() + 1);
  for (const auto& [title, text_of] : kFinalistColumns) {
    std::vector<std::string> cells = {title};
    std::ranges::transform(selection.finalists(), std::back_inserter(cells), text_of);
    if (std::ranges::count(cells, "") == selection.finalists_size()) continue;
    for (size_t i = 0; i < rows.size(); ++i) rows[i].push_back(cells[i]);
  }
  return rows;
}

std::string MethodText(const v1::SelectionSettings& settings) {
  return absl::StrJoin(settings.by(), ", ",
                       [](std::string* text, const v1::Selector& each) { *text += NameOf(each); });
}

std::string CautionsText(const v1::Selection& selection) {
  std::string text;
  for (const std::string& caution : selection.cautions()) text += Row("caution", caution);
  return text;
}

std::string EvidenceText(const v1::Selection& selection) {
  return Row("evidence", absl::StrJoin(selection.evidence(), "\n")) + CautionsText(selection);
}

std::string SelectionText(const v1::Selection& selection) {
  const std::string spent = SpendText(selection.spent());
  return absl::StrCat(
      Row("selection",
          absl::StrCat(selection.id(), " by ", MethodText(selection.settings()), ": ",
                       absl::StrReplaceAll(Word(selection.state()), {{"_sign_", " sign-"}}),
                       selection.concludes() ? "" : "; it does not end the search")),
      Row("winner", selection.winner_id() == 0 ? "" : absl::StrCat("#", selection.winner_id())),
      Row("finalists", FinalistsTable(selection)), EvidenceText(selection),
      Row("cost",
          selection.trials() == 0
              ? ""
              : absl::StrCat(selection.trials(), selection.trials() == 1 ? " trial" : " trials",
                             spent.empty() ? "" : ", ", spent)),
      Row("sign-off", selection.has_sign_off() ? DecisionText(selection.sign_off()) : ""));
}

std::string TrialText(const v1::Trial& trial) {
  const std::string result =
      trial.has_score() ? FormatScore(trial.score())
      : trial.chosen_id() != 0
          ? absl::StrCat("#", trial.chosen_id(), trial.reason().empty() ? "" : ". ", trial.reason())
      : !trial.advice().empty()  ? trial.advice()
      : !trial.failure().empty() ? "failed, " + trial.failure()
                                 : "no answer, since " + trial.reason();
  return Row(trial.turns() > 0 ? "debate" : Word(trial.kind()),
             absl::StrCat(trial.candidate_ids().empty() ? "" : "#",
                          absl::StrJoin(trial.candidate_ids(), ", #"),
                          trial.candidate_ids().empty() ? "" : ": ", result));
}

std::string DecisionText(const v1::Decision& decision) {
  std::string text = absl::StrCat(decision.who(), ": ", Word(decision.kind()));
  if (decision.candidate_id() != 0) absl::StrAppend(&text, " #", decision.candidate_id());
  if (decision.descendants()) text += " with its descendants";
  if (decision.selection_id() != 0)
    absl::StrAppend(&text, " in selection ", decision.selection_id());
  if (const std::string words = decision.note() + decision.approach() + decision.fork_name();
      !words.empty())
    absl::StrAppend(&text, decision.fork_name().empty() ? "" : " as", " `", words, "`");
  if (decision.affected() > 1 || (decision.affected() > 0 && decision.candidate_id() == 0))
    absl::StrAppend(&text, " (", decision.affected(),
                    decision.affected() == 1 ? " candidate)" : " candidates)");
  if (!decision.why().empty()) absl::StrAppend(&text, ". ", decision.why());
  return OneLine(text, 2000);
}

std::string TranscriptText(const v1::Transcript& transcript) {
  std::string text;
  for (const v1::PromptMessage& message : transcript.prompt()) {
    std::string said;
    for (const v1::PromptSegment& segment : message.segments()) said += segment.text();
    text += Section("prompt: " + message.role(), said);
  }
  for (const v1::TranscriptStep& step : transcript.steps())
    absl::StrAppend(&text, Section("said", step.said()),
                    Section("tool: " + step.tool(),
                            step.tool().empty() ? "" : step.arguments() + "\n" + step.result()));
  return text + Section("reply", transcript.reply());
}

std::string NextSteps(const v1::Summary& summary, const std::string& database) {
  const std::string name = ShellWord(summary.name());
  const std::string place = absl::StrCat(name, " --db ", ShellWord(database));
  if (summary.best().has_selection_id() && summary.best().unapproved())
    return absl::StrCat("coppice selection ", place, "\ncoppice approve ", place,
                        "    (or reject)");
  return absl::StrCat("coppice task list ", place, "\ncoppice task take ", place,
                      " --out tasks.csv\ncoppice task submit ", name, " tasks.csv --db ",
                      ShellWord(database),
                      "\nA task that asks for the winner also takes: coppice choose ID");
}

}  // namespace coppice

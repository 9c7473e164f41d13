#include "client/cli/report_text.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/diff.h"
#include "base/enums.h"
#include "base/problem/cascade.h"
#include "base/problem/objective.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "base/usage.h"
#include "client/cli/render.h"
#include "client/cli/render_selection.h"

namespace coppice {
namespace {

using report::Code;
using report::Heading;
using report::Paragraph;
using report::Table;

constexpr size_t kStepsShown = 15;
constexpr int kVerdictsShown = 30;
constexpr size_t kCellBytes = 300;

std::string Spaced(const std::string& word) { return absl::StrReplaceAll(word, {{"_", " "}}); }

std::string UtcText(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M UTC", FromProto(time), absl::UTCTimeZone());
}

template <typename Map>
auto Sorted(const Map& map) {
  return std::map<std::string, typename Map::mapped_type>(map.begin(), map.end());
}

std::string StageText(const v1::Stage& stage) {
  if (stage.has_python()) return "the Python function " + stage.python().function();
  if (stage.has_rubric()) return "a model, with a rubric";
  if (stage.has_tournament()) return "matches before a judge";
  if (stage.has_manual()) return "a person";
  if (!stage.worker().empty()) return "the worker " + stage.worker();
  const auto line = [](const v1::Command& command) {
    return command.shell() + absl::StrJoin(command.argv(), " ");
  };
  return (stage.has_produce() ? line(stage.produce()) + "; then " : "") + line(stage.command());
}

std::string StepText(const v1::FunnelStep& step) {
  if (step.is_stage()) return "stage " + step.name();
  static const std::map<std::string, std::string> kGates = {
      {"answer", "usable answer"}, {"duplicate", "no duplicate"}, {"approach", "allowed approach"},
      {"set_aside", "verifiable"}, {"partial", "complete"},       {"veto", "not vetoed"}};
  return kGates.contains(step.name()) ? kGates.at(step.name()) : step.name();
}

class Composer {
 public:
  explicit Composer(const ReportFacts& facts)
      : facts_(facts), summary_(facts.summary), best_(facts.best.candidate()) {}

  report::Document Compose(const std::string& place) {
    Verdict();
    Problem();
    if (summary_.has_best()) {
      Winner();
      Steps();
      Evidence();
    }
    Failures();
    Cost();
    SignOff();
    if (summary_.has_best()) Recheck(place);
    return {"Report on " + summary_.name(), std::move(blocks_)};
  }

 private:
  void Say(const std::string& text) { blocks_.emplace_back(Paragraph{text}); }
  void Caution(const std::string& text) { blocks_.emplace_back(Paragraph{text, true}); }
  void Title(const std::string& text) { blocks_.emplace_back(Heading{text}); }

  // Leaves out the rows with no value.
  void Facts(std::vector<Table::Row> rows) {
    std::erase_if(rows, [](const Table::Row& row) { return row[1].empty(); });
    blocks_.emplace_back(Table{{}, std::move(rows)});
  }

  // Leaves out the columns with no value, and a table with no row.
  void Show(Table table) {
    for (auto column = std::ssize(table.header); column-- > 0;) {
      if (!std::ranges::all_of(table.rows, [&](const auto& row) { return row[column].empty(); }))
        continue;
      table.header.erase(table.header.begin() + column);
      for (Table::Row& row : table.rows) row.erase(row.begin() + column);
    }
    if (!table.rows.empty()) blocks_.emplace_back(std::move(table));
  }

  bool Stands() const {
    return summary_.state() == v1::PROBLEM_STATE_FINISHED &&
           summary_.stop_reason() != v1::STOP_REASON_CANCELLED && !summary_.best().unaudited() &&
           !summary_.best().unapproved();
  }

  void Verdict() {
    const v1::Best& best = summary_.best();
    const bool from_seed = summary_.has_best() && root().origin() == v1::ORIGIN_SEED;
    Facts({{Stands() && summary_.has_best() ? "Winner" : "Best so far", BestText(summary_, false)},
           {"Its seed",
            from_seed ? absl::StrCat("#", root().id(), ", ", OutcomeText(root()),
                                     best.has_interval() ? " in one run, which may be luck" : "")
                      : ""},
           {"State", absl::StrCat(StateText(summary_), summary_.state_message().empty() ? "" : ": ",
                                  summary_.state_message())},
           {"Candidates", CountsText(summary_)},
           {"As of", UtcText(summary_.update_time())}});
    for (const std::string& gate : best.waived())
      Caution("It failed the gate " + gate + ", and was let past.");
    for (const std::string& caution : facts_.selection.cautions()) Caution("Caution: " + caution);
    for (const v1::Warning& warning : summary_.warnings()) Caution("Warning: " + warning.message());
  }

  void Problem() {
    const v1::Objective& objective = summary_.objective();
    Title("The problem");
    Say(std::string(absl::StripAsciiWhitespace(facts_.problem.statement())));
    std::vector<Table::Row> rows = {
        {"Objective",
         absl::StrCat(Word(objective.goal()), " ", objective.metric(),
                      objective.has_target() ? ", to " + FormatScore(objective.target()) : "")},
        {"Policy", absl::StrCat(summary_.policy(), ", with the seed ", summary_.seed())}};
    for (const v1::Stage& stage : facts_.problem.stages())
      rows.push_back({(stage.holdout() ? "Holdout " : "Stage ") + stage.name(),
                      OneLine(StageText(stage), kCellBytes)});
    Facts(rows);
  }

  const v1::Candidate& root() const { return facts_.lineage.front(); }

  void Winner() {
    Title(Stands() ? "The winner" : "The best so far");
    std::string metrics;
    for (const auto& [name, value] : Sorted(best_.metrics()))
      absl::StrAppend(&metrics, metrics.empty() ? "" : ", ", name, " = ", FormatScore(value));
    Facts({{"Candidate",
            absl::StrCat("#", best_.id(), ", ", Word(best_.origin()),
                         best_.has_expansion() ? " by " : "", best_.expansion().generator())},
           {"Approach", best_.approach()},
           {"Idea", best_.idea()},
           {"Metrics", OneLine(metrics, 2000)},
           {"Feedback", HeadAndTail(best_.feedback(), 2000)}});
    const bool is_patch = facts_.problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH;
    if (is_patch || root().id() == best_.id()) {
      blocks_.emplace_back(Code{best_.content(), is_patch});
      return;
    }
    Say(absl::StrCat("How it differs from #", root().id(),
                     root().origin() == v1::ORIGIN_SEED ? ", its seed:" : ", its first ancestor:"));
    blocks_.emplace_back(Code{UnifiedDiff(facts_.root_content, best_.content()), true});
    blocks_.emplace_back(Code{best_.content(), false, "The whole of it"});
  }

  // The places in the lineage whose candidates bettered all before them, with the gain. The first
  // to pass gains most.
  std::vector<std::pair<double, size_t>> Gains() const {
    std::vector<std::pair<double, size_t>> gains;
    double record = -std::numeric_limits<double>::infinity();
    for (size_t i = 0; i < facts_.lineage.size(); ++i) {
      const v1::Candidate each = BeforeAudit(facts_.lineage[i]);
      const double fitness = Oriented(summary_.objective().goal(), each.score());
      if (each.has_score() && fitness > record)
        gains.emplace_back(fitness - std::exchange(record, fitness), i);
    }
    return gains;
  }

  void Steps() {
    Title("The steps that mattered");
    Plot();
    auto gains = Gains();
    Say(absl::StrCat("Its line has ", facts_.lineage.size(),
                     facts_.lineage.size() == 1 ? " candidate" : " candidates", ", of which ",
                     gains.size(), " set a record for it.",
                     gains.size() > kStepsShown ? " These gained most." : ""));
    std::ranges::sort(gains, std::greater<>());
    gains.resize(std::min(gains.size(), kStepsShown));
    std::ranges::sort(gains, {}, &std::pair<double, size_t>::second);
    Table table = {{"Candidate", "Score", "Gain", "By", "How", "Idea"}};
    for (const auto& [gain, place] : gains) {
      const v1::Candidate each = BeforeAudit(facts_.lineage[place]);
      table.rows.push_back(
          {absl::StrCat("#", each.id(), each.leap() ? " (a leap)" : ""), FormatScore(each.score()),
           std::isfinite(gain) ? absl::StrFormat("%.4g", gain) : "",
           each.has_expansion() ? each.expansion().generator() : Word(each.origin()),
           each.technique(), each.idea()});
    }
    Show(table);
  }

  void Plot() {
    if (summary_.improvements_size() < 2) return;
    report::StepPlot plot = {"The best score of the search, by the candidates' numbers"};
    for (const v1::Improvement& step : summary_.improvements()) {
      plot.last_x = std::max(plot.last_x, static_cast<double>(step.candidate_id()));
      plot.points.emplace_back(plot.last_x, step.score());
    }
    plot.last_x = std::max(plot.last_x, static_cast<double>(summary_.counts().generated() +
                                                            summary_.counts().submitted()));
    blocks_.emplace_back(std::move(plot));
  }

  void Evidence() {
    Title("The evidence");
    const v1::Selection& selection = facts_.selection;
    if (selection.id() == 0 || selection.winner_id() != best_.id()) {
      Say("It has won no selection, so it leads by its score alone.");
    } else {
      Say(absl::StrCat("It won selection ", selection.id(), ", by ",
                       MethodText(selection.settings()), "."));
      for (const std::string& finding : selection.evidence()) Say(finding);
      const std::vector<Table::Row> rows = FinalistRows(selection);
      Table table = {rows.front(), {rows.begin() + 1, rows.end()}};
      for (std::string& title : table.header)
        title = title == "ID" ? "Finalist" : title[0] + absl::AsciiStrToLower(title.substr(1));
      Show(table);
    }
    if (best_.has_audit()) Say("Its audit: " + AuditText(best_.audit()) + ".");
    Verdicts();
  }

  void Verdicts() {
    const auto& verdicts = facts_.best.verdicts();
    Table table = {{"Stage", "Run", "Result", summary_.objective().metric(), "Seed", "Time", "By"}};
    for (int i = std::max(0, verdicts.size() - kVerdictsShown); i < verdicts.size(); ++i) {
      const v1::Verdict& verdict = verdicts[i];
      const auto score = verdict.metrics().find(summary_.objective().metric());
      table.rows.push_back(
          {verdict.stage(),
           absl::StrCat(Word(verdict.kind()),
                        verdict.verifier_version() > 1
                            ? absl::StrCat(", verifier ", verdict.verifier_version())
                            : ""),
           verdict.has_failure() ? Spaced(Word(verdict.failure().kind())) : "passed",
           score == verdict.metrics().end() ? "" : FormatScore(score->second),
           absl::StrCat(verdict.seed()), FormatSpan(FromProto(verdict.duration())),
           verdict.worker()});
    }
    Say(verdicts.empty() ? "No stage has run on it here."
        : verdicts.size() > kVerdictsShown
            ? absl::StrCat("The last ", kVerdictsShown, " of its ", verdicts.size(), " verdicts:")
            : "Its verdicts:");
    Show(table);
  }

  void Failures() {
    Title("What failed");
    Table funnel = {{"Gate or stage", "Entered", "Lost", "Why"}};
    for (const v1::FunnelStep& step : facts_.funnel.steps()) {
      std::string why;
      for (const auto& [kind, count] : Sorted(step.failures()))
        absl::StrAppend(&why, why.empty() ? "" : ", ", count, " ", Spaced(kind));
      funnel.rows.push_back(
          {StepText(step), absl::StrCat(step.entered()), absl::StrCat(step.lost()), why});
    }
    funnel.rows.push_back({"passed", absl::StrCat(facts_.funnel.passed()), "", ""});
    Show(funnel);
    if (facts_.failures.empty()) return;
    const std::string& space = facts_.problem.memory().namespace_();
    Say("The commonest failures" +
        (space == summary_.name() ? ":" : ", in all problems of the namespace " + space + ":"));
    Table lessons = {{"Failure", "Times", "Mended"}};
    for (const v1::Lesson& lesson : facts_.failures)
      lessons.rows.push_back({OneLine(lesson.message(), kCellBytes), absl::StrCat(lesson.count()),
                              absl::StrCat(lesson.mends())});
    Show(lessons);
  }

  void Cost() {
    Title("The cost");
    const std::string spent = SpendText(summary_.spent());
    Facts({{"Spent", spent.empty() ? "no tokens and no money" : spent},
           {"On the selection", SpendText(facts_.selection.spent())},
           {"Of that, calls cut off", SpendText(summary_.unaccounted())},
           {"Running time", FormatSpan(FromProto(summary_.elapsed()))},
           {"Budget", BudgetText(summary_.budget())}});
    Yields("Generator", Sorted(facts_.funnel.generators()));
    Yields("Operator", Sorted(facts_.funnel.operators()));
  }

  void Yields(const std::string& kind, const std::map<std::string, v1::Yield>& yields) {
    Table table = {{kind, "Answers", "Passed", "Gains", "Tokens", "Money"}};
    for (const auto& [name, yield] : yields) {
      const v1::Usage& usage = yield.spent();
      table.rows.push_back({name, absl::StrCat(yield.candidates()), absl::StrCat(yield.passed()),
                            absl::StrCat(yield.gains()),
                            Tokens(usage) > 0 ? absl::StrCat(Tokens(usage)) : "",
                            usage.cost_usd() > 0 ? FormatMoney(usage.cost_usd()) : ""});
    }
    Show(table);
  }

  void SignOff() {
    Title("Sign-off and decisions");
    const v1::Selection& selection = facts_.selection;
    if (selection.winner_id() == best_.id() &&
        selection.sign_off().kind() == v1::DECISION_KIND_APPROVE) {
      const v1::Decision& approval = selection.sign_off();
      Say(absl::StrCat("Approved by ", approval.who(), " on ", UtcText(approval.create_time()),
                       approval.why().empty() ? "." : ": ", approval.why()));
    } else {
      Say(facts_.problem.selection().sign_off()
              ? "The problem requires a sign-off, and has none."
              : "No one has signed off, and the problem does not require it.");
    }
    Table table = {{"When", "Decision"}};
    for (const v1::Decision& decision : facts_.decisions)
      table.rows.push_back({UtcText(decision.create_time()), DecisionText(decision)});
    Show(table);
  }

  void Recheck(const std::string& place) {
    Title("Check it again");
    Say("This runs the stored verifier on it afresh, without the holdouts, and changes nothing. It "
        "needs only the database: on another machine, give that copy's path to --db.");
    blocks_.emplace_back(Code{
        absl::StrCat("coppice verify ", ShellWord(summary_.name()), " ", best_.id(), " ", place)});
  }

  const ReportFacts& facts_;
  const v1::Summary& summary_;
  const v1::Candidate& best_;
  std::vector<report::Block> blocks_;
};

}  // namespace

report::Document ComposeReport(const ReportFacts& facts, const std::string& place) {
  return Composer(facts).Compose(place);
}

}  // namespace coppice

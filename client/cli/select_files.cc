#include "client/cli/select_files.h"

#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/problem/defaults.h"
#include "base/problem/selectors.h"
#include "base/problem/validate.h"
#include "base/text.h"
#include "base/usage.h"
#include "client/cli/command.h"
#include "client/cli/local_verifier.h"
#include "client/cli/render.h"
#include "client/pools/ensemble.h"
#include "client/sheets/csv.h"
#include "client/worker/judges/judges.h"
#include "server/selection/ratings.h"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

constexpr int kDrawsOfEachSize = 20;
constexpr size_t kLargestUsualSize = 20;
constexpr size_t kMaxPlayers = 500;

// Through a stand-in problem, so that defaults and mistakes are those of a problem file. A pool
// names no repository, so a judge gets no tools.
absl::StatusOr<v1::SelectionSettings> Complete(const v1::SelectionSettings& settings,
                                               const std::string& model) {
  v1::Problem problem;
  problem.set_name("pools");
  problem.set_statement("pools");
  problem.add_stages()->set_worker("pools");
  v1::SelectionSettings& selection = *problem.mutable_selection() = settings;
  if (selection.by().empty()) {
    selection.add_by()->mutable_consensus();
    if (!model.empty()) selection.add_by()->mutable_vote();
  }
  for (v1::Selector& selector : *selection.mutable_by()) {
    const v1::Judge* judge = JudgeOf(selector);
    if (HasTrials(selector) && (judge == nullptr || judge->has_manual() || judge->has_worker()))
      return absl::InvalidArgumentError(
          "--by: pools take only `consensus`, and `vote` or `tournament` with a model");
    if (selector.has_tournament()) selector.mutable_tournament()->set_meta_review(false);
  }
  for (v1::Model* judge : JudgeModels(problem)) {
    if (judge->name().empty()) judge->set_name(model);
  }
  FillDefaults(problem);
  RETURN_IF_ERROR(Validate(problem));
  return problem.selection();
}

// Asks the model, and never the same twice.
class ModelJudge {
 public:
  explicit ModelJudge(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  absl::Status Answer(const Pool& pool, Question& question) {
    v1::Trial& trial = question.trial;
    if (const auto known = answers_.find({&pool, trial.key()}); known != answers_.end()) {
      trial = known->second;
      return absl::OkStatus();
    }
    v1::Comparison task;
    task.set_statement(pool.issue);
    task.set_suffix(".diff");
    task.set_turns(trial.turns());
    *task.mutable_judge() = question.judge;
    for (const int64_t id : trial.candidate_ids()) {
      v1::Candidate& shown = *task.add_candidates();
      shown.set_id(id);
      shown.set_content(
          HeadAndTail(pool.members[id - 1].patch, kMaxComparedBytes / trial.candidate_ids_size()));
    }
    const LocalBundle none;
    ASSIGN_OR_RETURN(const auto report, Persevere(
                                            [&] {
                                              return CompareWithModel(task, {none, {}, endpoint_});
                                            },
                                            {}));
    if (report.has_fault()) {
      const v1::FaultKind kind = report.fault().kind();
      if (kind != v1::FAULT_KIND_UNREADABLE && kind != v1::FAULT_KIND_REJECTED)
        return absl::AbortedError(report.fault().message());
      spdlog::warn("a judgement is not counted: {}", OneLine(report.fault().message(), 500));
    }
    trial.set_chosen_id(report.choice().candidate_id());
    *trial.mutable_usage() = report.usage();
    AddUsage(spent_, report.usage());
    answers_[{&pool, trial.key()}] = trial;
    return absl::OkStatus();
  }

  const v1::Usage& spent() const { return spent_; }

 private:
  const Endpoint endpoint_;
  std::map<std::pair<const Pool*, std::string>, v1::Trial> answers_;
  v1::Usage spent_;
};

absl::StatusOr<std::set<size_t>> SizesToMeasure(const std::vector<std::string>& asked,
                                                const std::vector<LabelledPool>& pools, bool paid) {
  size_t largest = 0;
  for (const LabelledPool& pool : pools) largest = std::max(largest, pool.resolves.size());
  std::set<size_t> sizes = {largest};
  for (const std::string& word : asked) {
    size_t size = 0;
    if (!absl::SimpleAtoi(word, &size) || size == 0)
      return absl::InvalidArgumentError("--sizes: `" + word + "` is not a number of patches");
    sizes.insert(std::min(size, largest));
  }
  for (size_t size = 1; asked.empty() && !paid && size <= std::min(largest, kLargestUsualSize);
       ++size)
    sizes.insert(size);
  sizes.erase(0);
  return sizes;
}

absl::Status PrintPoolWinner(const LabelledPool& each, const v1::SelectionSettings& settings,
                             PoolJudge judge) {
  Json line = {
      {"instance_id", each.instance_id}, {"selected", nullptr}, {"classes", Json::array()}};
  std::vector<size_t> members;
  for (const Pool::Member& member : each.pool.members) {
    members.push_back(members.size());
    line["classes"].push_back(member.class_id);
  }
  if (!members.empty()) {
    ASSIGN_OR_RETURN(line["selected"], SelectFrom(each.pool, members, settings, judge));
  }
  Print(Dump(line) + "\n");
  std::fflush(stdout);
  return absl::OkStatus();
}

// The players' names, in the order first seen.
absl::StatusOr<Cells> ReadGames(const std::string& file, std::vector<Game>& games) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(file, kMaxResultFileBytes));
  ASSIGN_OR_RETURN(const Sheet sheet, ReadCsv(text, "winner"));
  Cells names;
  for (const auto& [number, cells] : sheet.rows) {
    std::vector<size_t> players;
    for (const char* column : {"winner", "loser"}) {
      const size_t at =
          std::ranges::find(sheet.header, column,
                            [](const std::string& name) { return absl::AsciiStrToLower(name); }) -
          sheet.header.begin();
      const std::string name(at < std::min(cells.size(), sheet.header.size())
                                 ? absl::StripAsciiWhitespace(cells[at])
                                 : "");
      if (name.empty())
        return absl::InvalidArgumentError(absl::StrCat("row ", number, " has no `", column, "`"));
      players.push_back(std::ranges::find(names, name) - names.begin());
      if (players.back() == names.size()) names.push_back(name);
    }
    if (names.size() > kMaxPlayers)
      return absl::InvalidArgumentError(absl::StrCat("it has more than ", kMaxPlayers, " players"));
    if (players[0] == players[1])
      return absl::InvalidArgumentError(
          absl::StrCat("in row ", number, ", the winner is the loser"));
    games.push_back({players[0], players[1]});
  }
  if (games.empty()) return absl::InvalidArgumentError("it holds no match");
  return names;
}

}  // namespace

absl::Status PoolsJob::Run() const {
  ASSIGN_OR_RETURN(const v1::SelectionSettings complete, Complete(settings, model));
  ASSIGN_OR_RETURN(const std::vector<LabelledPool> pools, ReadPools(file));
  const bool paid = std::ranges::any_of(complete.by(), HasTrials);
  ASSIGN_OR_RETURN(const std::set<size_t> measured, SizesToMeasure(sizes, pools, paid));
  if (measured.empty() && (!report.empty() || !sizes.empty()))
    return absl::InvalidArgumentError("--report and --sizes need labels, under `success_id`");
  if (std::error_code error;
      !report.empty() && !fs::is_directory(RealPath(report).parent_path(), error))
    return absl::InvalidArgumentError("--report: there is no folder for " + report);
  ModelJudge asked({api_base});
  const auto judge = [&](const Pool& pool, Question& question) {
    return asked.Answer(pool, question);
  };
  for (const LabelledPool& each : pools) RETURN_IF_ERROR(PrintPoolWinner(each, complete, judge));
  std::vector<EnsembleRates> rates;
  Json rows = Json::array();
  for (const size_t size : measured) {
    ASSIGN_OR_RETURN(rates.emplace_back(),
                     MeasureEnsemble(pools, size, paid ? 1 : kDrawsOfEachSize, complete, judge));
    rows.push_back(ToJson(rates.back()));
  }
  Remark((rates.empty() ? "" : EnsembleTable(rates)) + Row("spent", SpendText(asked.spent())));
  return report.empty() ? absl::OkStatus()
                        : ReplaceFile(report, Dump({{"ensembles", rows}}, 2) + "\n");
}

absl::Status RankMatches(const std::string& file, bool json) {
  std::vector<Game> games;
  const auto names = ReadGames(file, games);
  if (!names.ok())
    return absl::InvalidArgumentError(
        absl::StrCat(file, ": ", absl::StripPrefix(names.status().message(), file + ": ")));
  const Strengths strengths(names->size(), games, kUsualRegularisation);
  std::vector<size_t> order(names->size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(), [&](size_t i) { return strengths[i]; });
  if (!json) Print("STRENGTH  95% INTERVAL      NAME\n");
  for (const size_t i : order) {
    const v1::Interval interval = strengths.IntervalOf(i);
    Print(json ? Dump({{"name", (*names)[i]},
                       {"strength", strengths[i]},
                       {"interval", ToJson(interval)}}) +
                     "\n"
               : absl::StrFormat("%+8.3f  %+6.2f to %+6.2f  %s\n", strengths[i], interval.low(),
                                 interval.high(), OneLine((*names)[i], 200)));
  }
  return absl::OkStatus();
}

}  // namespace coppice

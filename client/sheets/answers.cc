#include "client/sheets/answers.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/problem/cascade.h"
#include "base/problem/objective.h"
#include "base/text.h"
#include "re2/re2.h"

namespace coppice {
namespace {

template <typename... Parts>
absl::Status Mistake(const Answer& answer, const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(answer.place, ": ", parts...));
}

std::string CellOf(const Answer& answer, const std::string& column) {
  const auto found = std::ranges::find_if(
      answer.cells, [&](const auto& cell) { return absl::EqualsIgnoreCase(cell.first, column); });
  return found == answer.cells.end() ? "" : found->second;
}

// Empty for a stage that only passes or fails.
std::string MetricOf(const v1::Problem& problem, const v1::Stage& stage) {
  if (stage.result() == v1::RESULT_KIND_EXIT_CODE) return "";
  return stage.has_round() ? stage.round().by().metric() : problem.objective().metric();
}

absl::StatusOr<bool> ReadValid(const Answer& answer) {
  const std::string word =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(CellOf(answer, "valid")));
  if (IsOneOf(word, {"", "yes", "y", "true", "1", "pass", "passed", "ok"})) return true;
  if (IsOneOf(word, {"no", "n", "false", "0", "fail", "failed"})) return false;
  return Mistake(answer, "`valid` is `", OneLine(word, 100), "`; write yes or no");
}

// A column of one's own is a metric if it holds a number, and otherwise joins the feedback.
absl::Status ReadVerdict(const Answer& answer, const v1::Problem& problem, int index,
                         v1::Verdict& verdict) {
  const v1::Stage& stage = problem.stages(index);
  const std::string metric = MetricOf(problem, stage);
  ASSIGN_OR_RETURN(const bool valid, ReadValid(answer));
  verdict.set_feedback(CellOf(answer, "feedback"));
  for (const auto& [column, cell] : answer.cells) {
    if (IsOneOf(absl::AsciiStrToLower(column), {"valid", "feedback"})) continue;
    const bool wanted = absl::EqualsIgnoreCase(column, metric);
    if (const auto number = ReadCellNumber(cell, answer.separator); number.ok()) {
      (*verdict.mutable_metrics())[wanted ? metric : column] = *number;
    } else if (wanted && valid) {
      return Mistake(answer, "under `", metric, "`, ", number.status().message());
    } else {
      absl::StrAppend(verdict.mutable_feedback(), verdict.feedback().empty() ? "" : "\n", column,
                      ": ", cell);
    }
  }
  if (!valid) {
    *verdict.mutable_failure() = MakeFailure(
        v1::FAILURE_KIND_INVALID,
        verdict.feedback().empty() ? "a person found it not valid" : verdict.feedback());
    return absl::OkStatus();
  }
  if (verdict.metrics().contains(metric)) return absl::OkStatus();
  if (!metric.empty() &&
      (index == ScoringStage(problem) || stage.has_round() || stage.has_threshold()))
    return Mistake(answer, "give a number under `", metric, "`, or `no` under `valid`");
  return CellOf(answer, "valid").empty() ? Mistake(answer, "give yes or no under `valid`")
                                         : absl::OkStatus();
}

absl::Status ReadChoice(const Answer& answer, const v1::OpenTask& task, v1::Choice& choice) {
  int64_t id = 0;
  if (!RE2::FullMatch(CellOf(answer, "choice"), R"(\s*#?(\d+)(?:[.,]0+)?\s*)", &id) ||
      std::ranges::count(task.candidate_ids(), id) == 0)
    return Mistake(answer, "`choice` must be one of ",
                   OneLine(absl::StrJoin(task.candidate_ids(), ", "), 500));
  choice.set_candidate_id(id);
  choice.set_reason(CellOf(answer, "feedback"));
  return absl::OkStatus();
}

}  // namespace

std::string TicketOf(const v1::Lease& lease) {
  return absl::StrCat("t", lease.task_id(), "-", lease.token());
}

Cells ColumnsFor(const v1::Problem& problem, const v1::OpenTask& task) {
  if (task.kind() == v1::TASK_KIND_GENERATE) return {"answer", "approach"};
  if (task.kind() == v1::TASK_KIND_COMPARE) return {"choice", "feedback"};
  Cells columns = {MetricOf(problem, problem.stages(StageNamed(problem, task.name()))), "valid",
                   "feedback"};
  std::erase(columns, "");
  return columns;
}

absl::StatusOr<std::vector<Answer>> ReadAnswers(absl::string_view csv) {
  ASSIGN_OR_RETURN(const Sheet sheet, ReadCsv(csv, "ticket"));
  std::vector<Answer> answers;
  std::map<int64_t, Answer> seen;
  for (const auto& [number, cells] : sheet.rows) {
    Answer answer = {.place = absl::StrCat("row ", number), .separator = sheet.separator};
    std::string ticket;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (absl::StripAsciiWhitespace(cells[i]).empty()) continue;
      if (i >= sheet.header.size() || sheet.header[i].empty())
        return Mistake(answer, "column ", i + 1, " is filled in, and has no heading");
      const std::string column = absl::AsciiStrToLower(sheet.header[i]);
      if (column == "ticket") ticket = cells[i];
      if (!IsOneOf(column, {"ticket", "task", "kind", "candidate", "instructions", "content"}) &&
          !answer.cells.emplace(sheet.header[i], cells[i]).second)
        return Mistake(answer, "two columns are headed `", OneLine(column, 100), "`");
    }
    if (answer.cells.empty()) continue;
    if (!RE2::FullMatch(ticket, R"(\s*t(\d+)-(\d+-[0-9a-f]+)\s*)", &answer.task_id, &answer.token))
      return Mistake(answer, "its `ticket` is missing or changed, so it answers no task");
    const auto [first, is_new] = seen.emplace(answer.task_id, answer);
    if (first->second.cells != answer.cells)
      return Mistake(answer, "it answers task ", answer.task_id, " otherwise than ",
                     first->second.place, " does");
    if (is_new) answers.push_back(std::move(answer));
  }
  return answers;
}

absl::StatusOr<v1::ReportResultRequest> ReportOf(const Answer& answer, const v1::Problem& problem,
                                                 const v1::OpenTask& task) {
  v1::ReportResultRequest report;
  report.set_lease_token(answer.token);
  if (task.kind() == v1::TASK_KIND_COMPARE) {
    RETURN_IF_ERROR(ReadChoice(answer, task, *report.mutable_choice()));
  } else if (task.kind() != v1::TASK_KIND_GENERATE) {
    RETURN_IF_ERROR(
        ReadVerdict(answer, problem, StageNamed(problem, task.name()), *report.mutable_verdict()));
  } else if (const std::string content = CellOf(answer, "answer"); content.empty()) {
    return Mistake(answer, "give the new candidate under `answer`");
  } else {
    report.mutable_proposal()->set_content(content.ends_with('\n') ? content : content + "\n");
    report.mutable_proposal()->set_approach(CellOf(answer, "approach"));
    report.mutable_proposal()->set_technique("manual");
  }
  return report;
}

}  // namespace coppice

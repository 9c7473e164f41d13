#include "client/cli/task_sheet.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/enums.h"
#include "client/sheets/answers.h"
#include "client/worker/generators/prompt.h"

namespace coppice {
namespace {

std::string PromptOf(v1::Brief brief) {
  auto& wording = *brief.mutable_prompt()->mutable_wording();
  for (const char* part : {"system", "labels"}) wording[part] = "";
  wording["file_format"] = "Give the whole new {noun} under `answer`.";
  return TextOf(brief, WritePrompt(brief, AnswerForm::kFile).prompt(0));
}

std::string ContentOf(const v1::Lease& lease) {
  if (lease.has_brief()) return PromptOf(lease.brief());
  if (lease.has_verification())
    return std::string(absl::StripTrailingAsciiWhitespace(lease.verification().content()));
  return absl::StrJoin(lease.comparison().candidates(), "\n\n",
                       [](std::string* text, const v1::Candidate& each) {
                         absl::StrAppend(text, "#", each.id(), "\n",
                                         absl::StripTrailingAsciiWhitespace(each.content()));
                       });
}

std::string InstructionsOf(const v1::Problem& problem, const TakenTask& taken) {
  if (!taken.task.manual().instructions().empty() || taken.lease.has_brief())
    return taken.task.manual().instructions();
  if (!taken.lease.has_comparison()) return problem.statement();
  return absl::StrCat("Put the number of the best under `choice`.\n", problem.statement(), "\n",
                      taken.lease.comparison().judge().criteria());
}

}  // namespace

std::string CandidatesText(const v1::OpenTask& task) {
  return task.candidate_ids().empty() ? "" : "#" + absl::StrJoin(task.candidate_ids(), ", #");
}

std::string KindText(const v1::OpenTask& task) {
  return absl::StrCat(Word(task.kind()), task.name().empty() ? "" : " ", task.name());
}

std::string TaskSheet(const v1::Problem& problem, const std::vector<TakenTask>& tasks) {
  Cells header = {"task", "kind", "candidate", "instructions", "content"};
  for (const TakenTask& taken : tasks) {
    for (const std::string& column : ColumnsFor(problem, taken.task)) {
      if (std::ranges::count(header, column) == 0) header.push_back(column);
    }
  }
  header.emplace_back("ticket");
  std::vector<Cells> rows = {header};
  for (const TakenTask& taken : tasks) {
    Cells& row = rows.emplace_back(
        Cells{absl::StrCat(taken.task.id()), KindText(taken.task), CandidatesText(taken.task),
              std::string(absl::StripAsciiWhitespace(InstructionsOf(problem, taken))),
              ContentOf(taken.lease)});
    row.resize(header.size());
    row.back() = TicketOf(taken.lease);
  }
  return WriteCsv(rows);
}

}  // namespace coppice

#pragma once

#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/sheets/csv.h"
#include "coppice/v1/problem.pb.h"
#include "coppice/v1/worker_service.pb.h"

namespace coppice {

// What a person filled in for one task, by column.
struct Answer {
  int64_t task_id = 0;
  std::string token;
  // As `row 3`, for messages.
  std::string place;
  // None is blank.
  std::map<std::string, std::string> cells;
  char separator = ',';
};

// Names the task and its lease in one cell that no spreadsheet takes for a number or a date.
std::string TicketOf(const v1::Lease& lease);
// The columns that answer that task.
Cells ColumnsFor(const v1::Problem& problem, const v1::OpenTask& task);
// Of the rows in which anything is filled in.
absl::StatusOr<std::vector<Answer>> ReadAnswers(absl::string_view csv);
// The error says what is missing or wrong.
absl::StatusOr<v1::ReportResultRequest> ReportOf(const Answer& answer, const v1::Problem& problem,
                                                 const v1::OpenTask& task);

}  // namespace coppice

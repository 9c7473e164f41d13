#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "coppice/v1/candidate.pb.h"
#include "coppice/v1/event.pb.h"
#include "coppice/v1/summary.pb.h"

// Text for people. What users and candidates wrote comes out harmless to a terminal.
namespace coppice {

// As `finished (budget)`.
std::string StateText(const v1::Summary& summary);
std::string BudgetText(const v1::Budget& budget);
std::string AuditText(const v1::Audit& audit);
std::string CountsText(const v1::Summary& summary);
// Empty while nothing is spent.
std::string SpendText(const v1::Usage& usage);
// Rises as the best improves.
std::string Sparkline(const v1::Summary& summary);
std::string BestText(const v1::Summary& summary, bool with_trend = true);
// Empty unless the samples are independent.
std::string ClassesText(const v1::Summary& summary);
// Local, to the minute.
std::string TimeText(const google::protobuf::Timestamp& time);
std::string SummaryText(const v1::Summary& summary);
void PrintSummary(const v1::Summary& summary, bool json);

// As `passed 0.5` or `failed (crash)`.
std::string OutcomeText(const v1::Candidate& candidate);
// The outcome, the failure, the metrics and the feedback.
std::string ResultText(const v1::Candidate& candidate);

// One line, or nothing for an event that people need not see.
std::string EventText(const v1::Event& event);

// A label in a column, and a text that may have several lines. Nothing for an empty text.
std::string Row(absl::string_view label, absl::string_view text);
std::string WaitingRows(const v1::Summary& summary);

// A text under a heading. Nothing for an empty text.
std::string Section(absl::string_view title, absl::string_view text);

}  // namespace coppice

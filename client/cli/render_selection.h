#pragma once

#include <string>
#include <vector>

#include "coppice/v1/selection.pb.h"
#include "coppice/v1/summary.pb.h"

// Selections and decisions, for people.
namespace coppice {

// As `score, consensus`.
std::string MethodText(const v1::SelectionSettings& settings);
// The titles, and a row for each finalist. A column that would be blank is left out.
std::vector<std::vector<std::string>> FinalistRows(const v1::Selection& selection);
std::string CautionsText(const v1::Selection& selection);
// The findings and the cautions.
std::string EvidenceText(const v1::Selection& selection);
// All of it, with a table of the finalists.
std::string SelectionText(const v1::Selection& selection);
std::string TrialText(const v1::Trial& trial);
// One line, without its number and time.
std::string DecisionText(const v1::Decision& decision);
// The prompt, the steps and the reply, each under a heading.
std::string TranscriptText(const v1::Transcript& transcript);
// The commands that a problem which waits for a person needs. `place` is `--db FILE` or the like.
std::string NextSteps(const v1::Summary& summary, const std::string& database);

}  // namespace coppice

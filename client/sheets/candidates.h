#pragma once

#include <set>
#include <string>

#include "client/sheets/csv.h"
#include "coppice/v1/candidate.pb.h"

namespace coppice {

// Candidates as rows, with a column for each metric.
class CandidateSheet {
 public:
  // Spreadsheets take 16,384 columns.
  static constexpr size_t kMostMetrics = 1000;

  // Call it for every candidate before the header. Returns false if a metric gets no column.
  bool Survey(const v1::Candidate& candidate);
  Cells Header() const;
  Cells RowOf(const v1::Candidate& candidate) const;

 private:
  std::set<std::string> metrics_;
};

}  // namespace coppice

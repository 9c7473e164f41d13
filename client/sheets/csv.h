#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// CSV that goes through a spreadsheet and comes back.
namespace coppice {

using Cells = std::vector<std::string>;

// With a byte order mark and CRLF, as Excel needs. No cell can become a formula, or is too long for
// it.
std::string WriteCsv(const std::vector<Cells>& rows);
// A further row for it.
std::string CsvRow(const Cells& row);

struct Sheet {
  // Without the spaces around each name.
  Cells header;
  // Below it, each with its number in the spreadsheet.
  std::vector<std::pair<int, Cells>> rows;
  char separator = ',';
};

// The header is the first row with that column, in any case. Cells are split at commas, semicolons
// or tabs, whichever gives one.
absl::StatusOr<Sheet> ReadCsv(absl::string_view text, const std::string& column);
// As a spreadsheet shows it: `0.5`, `0,5`, `50%`, `5E-01`. An error where a comma could mean two
// things.
absl::StatusOr<double> ReadCellNumber(absl::string_view cell, char separator);

}  // namespace coppice

#include "client/sheets/csv.h"

#include <csv.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "base/units.h"
#include "re2/re2.h"

namespace coppice {
namespace {

// Excel takes 32,767 characters.
constexpr size_t kMaxCellBytes = 30'000;

bool LooksLikeFormula(absl::string_view text) {
  static const LazyRE2 kStart = {R"(^(\s*[=+@-]|[\t\r]))"};
  static const LazyRE2 kNegativeNumber = {R"(-\d+(\.\d+)?(e[-+]?\d+)?)"};
  const re2::StringPiece cell(text.data(), text.size());
  return RE2::PartialMatch(cell, *kStart) && !RE2::FullMatch(cell, *kNegativeNumber);
}

std::string Quote(const std::string& cell) {
  const std::string text = (LooksLikeFormula(cell) ? "'" : "") + HeadAndTail(cell, kMaxCellBytes);
  std::string quoted(2 * text.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
  return quoted;
}

// Blank rows count, so that a row's number is the one that the spreadsheet shows.
std::vector<Cells> Split(const std::string& text, char separator) {
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  csv_set_delim(&parser, separator);
  csv_set_space_func(&parser, [](unsigned char) { return 0; });
  std::vector<Cells> rows(1);
  const auto on_cell = [](void* data, size_t size, void* all) {
    absl::string_view cell(static_cast<const char*>(data), size);
    if (absl::StartsWith(cell, "'") && LooksLikeFormula(cell.substr(1))) cell.remove_prefix(1);
    static_cast<std::vector<Cells>*>(all)->back().emplace_back(cell);
  };
  const auto on_row = [](int, void* all) { static_cast<std::vector<Cells>*>(all)->emplace_back(); };
  csv_parse(&parser, text.data(), text.size(), on_cell, on_row, &rows);
  csv_fini(&parser, on_cell, on_row, &rows);
  csv_free(&parser);
  return rows;
}

std::string Trimmed(const std::string& cell) {
  return std::string(absl::StripAsciiWhitespace(absl::StrReplaceAll(cell, {{"\u00a0", " "}})));
}

}  // namespace

std::string WriteCsv(const std::vector<Cells>& rows) {
  std::string text = "\ufeff";
  for (const Cells& row : rows) text += CsvRow(row);
  return text;
}

std::string CsvRow(const Cells& row) {
  return absl::StrJoin(row, ",",
                       [](std::string* line, const std::string& cell) { *line += Quote(cell); }) +
         "\r\n";
}

absl::StatusOr<Sheet> ReadCsv(absl::string_view text, const std::string& column) {
  const std::string unified = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  const auto is_column = [&](const std::string& cell) {
    return absl::EqualsIgnoreCase(Trimmed(cell), column);
  };
  for (const char separator : {',', ';', '\t'}) {
    std::vector<Cells> rows = Split(unified, separator);
    const auto header = std::ranges::find_if(rows, [&](const Cells& row) {
      return row.size() > 1 && std::ranges::any_of(row, is_column);
    });
    if (header == rows.end()) continue;
    Sheet sheet = {.separator = separator};
    std::ranges::transform(*header, std::back_inserter(sheet.header), Trimmed);
    for (auto row = header + 1; row != rows.end(); ++row) {
      if (!std::ranges::all_of(*row, &std::string::empty, Trimmed))
        sheet.rows.emplace_back(row - rows.begin() + 1, std::move(*row));
    }
    return sheet;
  }
  return absl::InvalidArgumentError("no row has the column `" + column +
                                    "`; it must be saved as CSV");
}

absl::StatusOr<double> ReadCellNumber(absl::string_view cell, char separator) {
  const std::string quoted = absl::StrCat("`", OneLine(cell, 100), "`");
  std::string text = Trimmed(absl::StrReplaceAll(cell, {{"\u2212", "-"}}));
  const bool percent = text.ends_with('%');
  if (percent) text = Trimmed(text.substr(0, text.size() - 1));
  if (separator != ';' && RE2::FullMatch(text, R"(-?[1-9]\d{0,2},\d{3})"))
    return absl::InvalidArgumentError(
        quoted + " could have a decimal comma or a thousands separator; write it with neither");
  // With both marks, the first is for thousands.
  if (RE2::FullMatch(text, R"(-?\d{1,3}(,\d{3})+\.\d+)")) std::erase(text, ',');
  if (RE2::FullMatch(text, R"(-?\d{1,3}(\.\d{3})+,\d+)")) std::erase(text, '.');
  const auto number = ParseNumber(absl::StrReplaceAll(text, {{",", "."}}));
  if (!number) return absl::InvalidArgumentError(quoted + " is not a number");
  return percent ? *number / 100 : *number;
}

}  // namespace coppice

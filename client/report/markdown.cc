#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "client/report/document.h"

namespace coppice::report {
namespace {

// On one line, so that only its first word could open a block.
std::string EscapeMarkdown(const std::string& text) {
  // With what GitHub adds: tables, mathematics, mentions and bare links.
  static const LazyRE2 kAnywhere = {R"(([\\`*_\[\]<>&|~$#!@]))"};
  static const LazyRE2 kInLink = {R"((?i)(www|https?|ftp)([.:]))"};
  static const LazyRE2 kListOrRule = {R"(^(\d+)([.)](?: |$))|^([-+=]))"};
  std::string line = OneLine(text, std::string::npos);
  RE2::GlobalReplace(&line, *kAnywhere, R"(\\\1)");
  RE2::GlobalReplace(&line, *kInLink, R"(\1\\\2)");
  RE2::Replace(&line, *kListOrRule, R"(\1\\\2\3)");
  return line;
}

std::string Markdown(const Heading& heading) { return "## " + EscapeMarkdown(heading.text) + "\n"; }

std::string Markdown(const Paragraph& paragraph) {
  std::string text;
  for (const absl::string_view line : Lines(paragraph.text))
    absl::StrAppend(&text, paragraph.is_caution ? "> " : "", EscapeMarkdown(std::string(line)),
                    line.back() == '\n' ? "  \n" : "\n");
  return text;
}

std::string Markdown(const Table& table) {
  const auto line = [](const Table::Row& row) {
    std::string text = "|";
    for (const std::string& cell : row) absl::StrAppend(&text, " ", EscapeMarkdown(cell), " |");
    return text + "\n";
  };
  const Table::Row header = table.header.empty() ? Table::Row(2) : table.header;
  std::string text =
      absl::StrCat(line(header), "|", absl::StrJoin(Table::Row(header.size(), "---|"), ""), "\n");
  for (const Table::Row& row : table.rows) text += line(row);
  return text;
}

std::string Markdown(const Code& code) {
  size_t longest = 2;
  size_t run = 0;
  for (const char letter : code.text)
    longest = std::max(longest, run = letter == '`' ? run + 1 : 0);
  const std::string fence(longest + 1, '`');
  return absl::StrCat(code.title.empty() ? "" : EscapeMarkdown(code.title) + ":\n\n", fence,
                      code.is_diff ? "diff" : "text", "\n",
                      Printable(absl::StripSuffix(code.text, "\n")), "\n", fence, "\n");
}

std::string Markdown(const StepPlot& /*plot*/) { return ""; }

}  // namespace

std::string ToMarkdown(const Document& document) {
  std::string text = "# " + EscapeMarkdown(document.title) + "\n";
  for (const Block& block : document.blocks) {
    const std::string part = std::visit([](const auto& each) { return Markdown(each); }, block);
    if (!part.empty()) absl::StrAppend(&text, "\n", part);
  }
  return text;
}

}  // namespace coppice::report

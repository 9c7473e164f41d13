#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "base/units.h"
#include "client/report/document.h"

namespace coppice::report {
namespace {

constexpr char kStyle[] =
#include "report.css.inc"
    ;

// For text between tags. No attribute holds any.
std::string EscapeHtml(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

std::string Html(const Heading& heading) { return "<h2>" + EscapeHtml(heading.text) + "</h2>"; }

std::string Html(const Paragraph& paragraph) {
  return absl::StrCat(paragraph.is_caution ? "<p class=caution>" : "<p>",
                      EscapeHtml(paragraph.text), "</p>");
}

std::string Html(const Table& table) {
  std::string html = "<div class=table><table>";
  if (!table.header.empty()) html += "<tr>";
  for (const std::string& title : table.header)
    absl::StrAppend(&html, "<th scope=col>", EscapeHtml(title));
  for (const Table::Row& row : table.rows) {
    html += "\n<tr>";
    for (const std::string& cell : row)
      absl::StrAppend(&html,
                      table.header.empty() && &cell == row.data() ? "<th scope=row>" : "<td>",
                      EscapeHtml(cell));
  }
  return html + "</table></div>";
}

std::string DiffHtml(absl::string_view diff) {
  std::string html;
  for (const absl::string_view line : absl::StrSplit(absl::StripSuffix(diff, "\n"), '\n')) {
    const std::string text = EscapeHtml(absl::StripSuffix(line, "\r"));
    absl::StrAppend(&html,
                    text.starts_with('+')   ? "<ins>" + text + "</ins>"
                    : text.starts_with('-') ? "<del>" + text + "</del>"
                    : text.starts_with(' ') ? text
                                            : "<span class=hunk>" + text + "</span>",
                    "\n");
  }
  return html;
}

std::string Html(const Code& code) {
  // HTML drops the line end that follows the tag.
  const std::string block =
      absl::StrCat("<pre>\n", code.is_diff ? DiffHtml(code.text) : EscapeHtml(code.text), "</pre>");
  return code.title.empty() ? block
                            : absl::StrCat("<details><summary>", EscapeHtml(code.title),
                                           "</summary>", block, "</details>");
}

std::string Html(const StepPlot& plot) {
  constexpr double kLeft = 130;
  constexpr double kRight = 790;
  constexpr double kTop = 10;
  constexpr double kBottom = 190;
  const auto [low, high] = std::ranges::minmax(plot.points, {}, &std::pair<double, double>::second);
  // Halved, so that the difference of two huge scores stays finite.
  const double range = high.second / 2 - low.second / 2;
  std::string path;
  for (const auto& [x, y] : plot.points)
    absl::StrAppendFormat(
        &path, "%s%.1f%s%.1f", path.empty() ? "M" : "H",
        kLeft + (kRight - kLeft) * x / std::max(plot.last_x, 1.0), path.empty() ? " " : "V",
        kBottom - (kBottom - kTop) * (range == 0 ? 1 : (y / 2 - low.second / 2) / range));
  const auto label = [](double x, double y, const std::string& text) {
    return absl::StrFormat("<text x=%.0f y=%.0f text-anchor=end>%s</text>", x, y, text);
  };
  return absl::StrCat(
      "<figure><svg viewBox='0 0 800 215' role=img>",
      absl::StrFormat("<path class=axis d='M%.0f 0V195H%.0f'/><path class=line d='%sH%.0f'/>",
                      kLeft, kRight, path, kRight),
      label(kLeft - 8, kTop + 4, FormatScore(high.second)),
      label(kLeft - 8, kBottom + 4, FormatScore(low.second)), label(kLeft + 4, 211, "0"),
      label(kRight, 211, absl::StrFormat("%.0f", plot.last_x)), "</svg><figcaption>",
      EscapeHtml(plot.caption), "</figcaption></figure>");
}

}  // namespace

std::string ToHtml(const Document& document) {
  std::string html = absl::StrCat(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n"
      "<meta name=viewport content='width=device-width, initial-scale=1'>\n<title>",
      EscapeHtml(document.title), "</title>\n<style>\n", kStyle, "</style>\n<h1>",
      EscapeHtml(document.title), "</h1>\n");
  for (const Block& block : document.blocks)
    absl::StrAppend(&html, std::visit([](const auto& each) { return Html(each); }, block), "\n");
  return html;
}

}  // namespace coppice::report

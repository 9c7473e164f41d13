#pragma once

#include <string>
#include <variant>
#include <vector>

// A document apart from its format. Every string in it is plain text, and stays so when written.
namespace coppice::report {

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
  // The reader should not pass over it.
  bool is_caution = false;
};

struct Table {
  using Row = std::vector<std::string>;

  // With none, each row is a label and its value.
  Row header;
  std::vector<Row> rows;
};

struct Code {
  std::string text;
  bool is_diff = false;
  // With a title, HTML shows it folded.
  std::string title;
};

// A line that steps from each point to the next. Markdown leaves it out.
struct StepPlot {
  std::string caption;
  std::vector<std::pair<double, double>> points;
  double last_x = 0;
};

using Block = std::variant<Heading, Paragraph, Table, Code, StepPlot>;

struct Document {
  std::string title;
  std::vector<Block> blocks;
};

// One file, with no script and nothing to fetch.
std::string ToHtml(const Document& document);
// CommonMark, with GitHub's tables.
std::string ToMarkdown(const Document& document);

}  // namespace coppice::report

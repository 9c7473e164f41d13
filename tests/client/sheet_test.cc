#include "client/sheets/answers.h"
#include "client/sheets/csv.h"
#include "tests/support.h"

namespace coppice {
namespace {

TEST(Sheet, TextComesBackWholeAndIsNeverAFormula) {
  const Cells row = {"=cmd|' /C calc'!A0", "- a list\n\"quoted\", ü", "@x"};
  const std::string text = WriteCsv({{"a", "b", "c"}, row});
  EXPECT_THAT(text, HasSubstr("\"'=cmd"));
  EXPECT_EQ(Must(ReadCsv(text, "b")).rows[0].second, row);
}

TEST(Sheet, NumbersAreReadAsASpreadsheetShowsThem) {
  for (const char* cell : {"0.5", "0,5", " 50% ", "5E-01"})
    EXPECT_EQ(Must(ReadCellNumber(cell, ',')), 0.5) << cell;
  EXPECT_EQ(Must(ReadCellNumber("1,250", ';')), 1.25);
  for (const char* cell : {"1,250", "n/a", "#DIV/0!", "nan", "05-Mar"})
    EXPECT_FALSE(ReadCellNumber(cell, ',').ok()) << cell;
}

TEST(Sheet, AnswersSurviveATitleSemicolonsAndBlankRows) {
  const std::vector<Answer> answers = Must(
      ReadAnswers("Plate 4;;\r\n Score ;Ticket;task\r\n;t1-1-ab;1\r\n\r\n0,7;t2-2-cd;2\r\n;;\r\n"));
  ASSERT_EQ(answers.size(), 1U);
  EXPECT_EQ(answers[0].place, "row 5");
  const auto problem =
      Proto<v1::Problem>("objective {metric: 'score'} stages {name: 'lab' manual {}}");
  const auto report = Must(
      ReportOf(answers[0], problem, Proto<v1::OpenTask>("kind: TASK_KIND_VERIFY name: 'lab'")));
  EXPECT_EQ(report.lease_token(), "2-cd");
  EXPECT_EQ(report.verdict().metrics().at("score"), 0.7);
}

TEST(Sheet, ARowThatCannotBePlacedIsNamed) {
  EXPECT_THAT(MessageOf(ReadAnswers("score,ticket\n1,t1-1-ab\n2,t1-1-ab\n").status()),
              HasSubstr("otherwise than row 2"));
  EXPECT_THAT(MessageOf(ReadAnswers("score,ticket\n1,\n").status()),
              HasSubstr("row 2: its `ticket`"));
}

}  // namespace
}  // namespace coppice

// gcc, clang, their sanitizers, and GoogleTest.
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/signals/log_readers.h"

namespace coppice {
namespace {

// Each side is an expression, followed by its value unless it is a literal.
void ReadEquality(Log sides, v1::Signal& signal) {
  std::vector<std::string> expressions;
  std::vector<std::string> values;
  for (const std::string& line : sides) {
    if (!line.starts_with("  ")) break;
    absl::string_view text = absl::StripAsciiWhitespace(line);
    if (absl::ConsumePrefix(&text, "Which is: ") && !values.empty()) {
      values.back() = std::string(text);
    } else {
      values.push_back(expressions.emplace_back(text));
    }
  }
  if (values.size() != 2) return;
  signal.set_message(absl::StrCat(expressions[0], " is not ", expressions[1]));
  signal.set_actual(values[0]);
  signal.set_expected(values[1]);
}

}  // namespace

MaybeSignal ReadCompiler(Log log) {
  static const LazyRE2 kError = {R"(^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.+)$)"};
  static const LazyRE2 kLinker = {
      R"(((?:undefined reference to|undefined symbol:|multiple definition of) .+))"};
  std::string file;
  std::string message;
  int line = 0;
  if (const Log error = From(log, kError, &file, &line, &message); !error.empty()) {
    v1::Signal signal = MakeSignal("cc", "compile error", message);
    AddFrame(signal, file, line);
    signal.set_details(Joined(Rest(error)));
    return signal;
  }
  if (From(log, kLinker, &message).empty()) return std::nullopt;
  return MakeSignal("cc", "link error", message);
}

MaybeSignal ReadSanitizer(Log log) {
  static const LazyRE2 kSummary = {R"(^SUMMARY: (\w+Sanitizer): (.+?)(?: [/(].*| \S+:\d+.*)?$)"};
  static const LazyRE2 kUndefined = {R"(^(\S+?):(\d+):\d+: runtime error: (.+))"};
  static const LazyRE2 kPlace = {R"(^SUMMARY: .* (\S+?):(\d+)(?::\d+)? in (.+))"};
  v1::Signal signal = MakeSignal("cc", "undefined behaviour", "");
  std::string file;
  std::string function;
  int line = 0;
  if (!From(log, kUndefined, &file, &line, signal.mutable_message()).empty()) {
    AddFrame(signal, file, line);
    return signal;
  }
  if (From(log, kSummary, signal.mutable_kind(), signal.mutable_message()).empty())
    return std::nullopt;
  if (!From(log, kPlace, &file, &line, &function).empty()) AddFrame(signal, file, line, function);
  return signal;
}

MaybeSignal ReadGoogleTest(Log log) {
  static const LazyRE2 kFailed = {R"(^\[  FAILED  \] ([\w/]+\.[\w/]+))"};
  static const LazyRE2 kPlace = {R"(^(.+?)(?::(\d+))?: Failure$)"};
  static const LazyRE2 kEnd = {R"(^$|^\[ |: Failure$)"};
  static const LazyRE2 kExpected = {R"(^Expected: (.+?)(?:, actual: .+)?$)"};
  static const LazyRE2 kActual = {R"((?:^  Actual|, actual): (.+))"};
  v1::Signal signal = MakeSignal("googletest", "test failure", "");
  AddFailingTests(log, kFailed, signal);
  if (signal.failing_tests().empty()) return std::nullopt;
  std::string file;
  std::string line;
  const Log report = Until(Rest(From(log, kPlace, &file, &line)), kEnd);
  if (report.empty()) return signal;
  if (int number = 0; RE2::FullMatch(line, R"((\d+))", &number)) AddFrame(signal, file, number);
  signal.set_message(report[0]);
  if (report[0] == "Expected equality of these values:") ReadEquality(Rest(report), signal);
  From(report, kExpected, signal.mutable_expected());
  From(report, kActual, signal.mutable_actual());
  if (signal.actual().empty()) signal.set_details(Joined(Rest(report)));
  return signal;
}

}  // namespace coppice

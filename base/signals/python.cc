// Python's tracebacks, unittest and pytest.
#include <vector>

#include "absl/strings/ascii.h"
#include "base/signals/log_readers.h"

namespace coppice {
namespace {

const LazyRE2 kException = {R"(^([A-Za-z_][\w.]*)(?:: (.*))?$)"};

// Of a library's frames, only the innermost says anything about the candidate.
void DropLibraryFrames(v1::Signal& signal) {
  static const LazyRE2 kLibrary = {R"(^<frozen|/lib/python\d|-packages/)"};
  auto& frames = *signal.mutable_frames();
  frames.erase(std::remove_if(frames.begin(), frames.end() - 1,
                              [](const v1::Frame& frame) {
                                return RE2::PartialMatch(frame.file(), *kLibrary);
                              }),
               frames.end() - 1);
}

// Of chained exceptions, the last is the one that ended the program.
MaybeSignal LastTraceback(Log log) {
  static const LazyRE2 kFrame = {R"re(^\s+File "(.+)", line (\d+)(?:, in (.+))?$)re"};
  static const LazyRE2 kBlank = {R"(^\s*$)"};
  MaybeSignal last;
  Log after;
  v1::Signal open;
  for (bool follows_frame = false; !log.empty(); log = Rest(log)) {
    const std::string& line = log[0];
    std::string file;
    std::string function;
    int number = 0;
    const bool is_frame = RE2::FullMatch(line, *kFrame, &file, &number, &function);
    if (is_frame) {
      AddFrame(open, file, number, function);
    } else if (follows_frame && line.starts_with(" ")) {
      open.mutable_frames()->rbegin()->set_code(std::string(absl::StripAsciiWhitespace(line)));
    } else if (!open.frames().empty() && !line.starts_with(" ")) {
      if (RE2::FullMatch(line, *kException, open.mutable_kind(), open.mutable_message())) {
        last = open;
        after = Rest(log);
      }
      open.Clear();
    }
    follows_frame = is_frame;
  }
  if (!last) return last;
  DropLibraryFrames(*last);
  last->set_source("python");
  last->set_details(Joined(Until(after, kBlank)));
  return last;
}

}  // namespace

void ReadPytestSection(Log section, v1::Signal& signal) {
  static const LazyRE2 kPlace = {R"(^(\S+\.py):(\d+):(?: in (\S+)| \w*)?$)"};
  static const LazyRE2 kError = {R"(^E(?:\s+(.*))?$)"};
  static const LazyRE2 kTyped = {R"(^([\w.]*(?:Error|Exception|Exit|Failed))(?:: (.*))?$)"};
  static const LazyRE2 kSyntaxPlace = {R"re(^E\s+File "(.+)", line (\d+)$)re"};
  std::string details;
  for (const std::string& line : section) {
    std::string text;
    std::string function;
    if (int number = 0; RE2::FullMatch(line, *kPlace, &text, &number, &function) ||
                        RE2::FullMatch(line, *kSyntaxPlace, &text, &number)) {
      AddFrame(signal, text, number, function);
    } else if (RE2::FullMatch(line, *kError, &text)) {
      const bool typed =
          signal.kind() == "test failure" &&
          RE2::FullMatch(text, *kTyped, signal.mutable_kind(), signal.mutable_message());
      if (!typed && signal.message().empty()) {
        signal.set_message(text);
      } else if (!typed) {
        details += text + "\n";
      }
    }
  }
  signal.set_details(details);
  if (!signal.frames().empty()) DropLibraryFrames(signal);
}

MaybeSignal ReadPython(Log log) {
  // An exception group draws a margin.
  static const LazyRE2 kMargin = {R"(^ +\| )"};
  std::vector<std::string> lines(log.begin(), log.end());
  for (std::string& line : lines) RE2::Replace(&line, *kMargin, "");
  return LastTraceback(lines);
}

MaybeSignal ReadUnittest(Log log) {
  static const LazyRE2 kFailure = {R"(^(?:FAIL|ERROR): (\w+) \([\w.]+\))"};
  static const LazyRE2 kEnd = {R"(^(={70}|Ran \d+ tests? in .*)$)"};
  MaybeSignal signal = LastTraceback(Until(From(log, kFailure), kEnd));
  if (!signal) return signal;
  signal->set_source("unittest");
  AddFailingTests(log, kFailure, *signal);
  return signal;
}

MaybeSignal ReadPytest(Log log) {
  static const LazyRE2 kSections = {R"(^=+ (FAILURES|ERRORS) =+$)"};
  static const LazyRE2 kTitle = {R"(^_+ (_*[^_ ].*?) _+$)"};
  static const LazyRE2 kSectionEnd = {R"(^(_+ _*[^_ ].* _+|={3,} .*|-+ Captured .*)$)"};
  static const LazyRE2 kSummary = {
      R"(^(?:FAILED|ERROR) (\S+\.py(?:::[^\[ ]+(?:\[.*?\])?)?)(?: - (.*))?$)"};
  static const LazyRE2 kUncollected = {"^_+ ERROR collecting "};
  static const LazyRE2 kTotal = {R"(^(?:=+ )?(\d+) failed\b.* in [\d.]+s)"};
  v1::Signal signal = MakeSignal("pytest", "test failure", "");
  AddFailingTests(log, kSummary, signal);
  const Log sections = From(log, kSections);
  if (signal.failing_tests().empty()) AddFailingTests(sections, kTitle, signal);
  if (signal.failing_tests().empty()) return std::nullopt;
  ReadPytestSection(Until(Rest(From(sections, kTitle)), kSectionEnd), signal);
  if (std::string name; signal.message().empty())
    From(log, kSummary, &name, signal.mutable_message());
  // No test has run, so their number says nothing.
  if (!From(log, kUncollected).empty()) signal.clear_failing_tests();
  int total = 0;
  From(log, kTotal, &total);
  signal.set_failing_count(total);
  return signal;
}

}  // namespace coppice

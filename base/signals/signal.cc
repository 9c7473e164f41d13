#include "base/signals/signal.h"

#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/failure.h"
#include "base/hash.h"
#include "base/signals/log_readers.h"
#include "base/signals/secrets.h"
#include "base/text.h"

namespace coppice {
namespace {

constexpr int kFramesKept = 4;
constexpr int kTestsKept = 10;
constexpr size_t kWordBytes = 160;
constexpr size_t kLineBytes = 400;
constexpr size_t kDetailsBytes = 1200;
constexpr size_t kMaxSignatureBytes = 64;

std::vector<std::string> PlainLines(absl::string_view text) {
  static const LazyRE2 kControls = {R"(\x1b\[[0-9;]*[A-Za-z]|\r)"};
  std::string plain(text);
  RE2::GlobalReplace(&plain, *kControls, "");
  return absl::StrSplit(plain, '\n');
}

// The message of a crash is how it ended, and then the end of its log. The last line that speaks of
// an error, and is no mere tally, stands for that; or else the very last.
v1::Signal ReadUnknownLog(const std::string& message) {
  static const LazyRE2 kTelling = {R"((?i)error|exception|fail|fatal|assert|cannot|not found)"};
  static const LazyRE2 kTally = {
      R"((?i)\b\d+ (\w+ )?(failed|failures?|errors?)\b|\b(failed|failures|errors)[:=] ?\d+\W*($|,)|)"
      R"(^make.*\*\*\*|^\W*fail(ed)?\W*$)"};
  std::vector<std::string> lines = PlainLines(absl::StripAsciiWhitespace(message));
  if (lines.size() == 1) return MakeSignal("log", "", lines[0]);
  std::reverse(lines.begin() + 1, lines.end());
  Log telling = From(Rest(lines), kTelling);
  while (!telling.empty() && RE2::PartialMatch(telling[0], *kTally))
    telling = From(Rest(telling), kTelling);
  return MakeSignal("log", "",
                    absl::StrCat(lines[0], " ", telling.empty() ? lines[1] : telling[0]));
}

v1::Signal Read(const v1::Verdict& verdict) {
  const v1::Failure& failure = verdict.failure();
  const v1::Logs& logs = verdict.logs();
  const bool may_be_in_logs =
      failure.kind() == v1::FAILURE_KIND_CRASH ||
      (failure.kind() == v1::FAILURE_KIND_INVALID && verdict.feedback().empty());
  if (may_be_in_logs) {
    v1::Signal signal = ReadLog(absl::StrCat(logs.out(), "\n\n", logs.err()));
    if (!signal.source().empty()) return signal;
    if (failure.message().starts_with("exit status ") ||
        failure.message().starts_with("killed by "))
      return ReadUnknownLog(failure.message());
  }
  // A verifier that catches an error often quotes it.
  v1::Signal signal = ComesFromStage(failure.kind()) ? ReadLog(failure.message()) : v1::Signal();
  signal.clear_source();
  signal.clear_details();
  if (signal.message().empty()) signal.set_message(failure.message());
  return signal;
}

void FindExpected(v1::Signal& signal) {
  static const std::array<LazyRE2, 4> kActualFirst = {
      {{R"(^assert (.+) == (.+)$)"},
       {R"(^(?:\w+ differ: )?(.+) != (.+?)(?: : .*)?$)"},
       {R"((?i)\bgot:? (.+?)[,;] (?:want|expected):? (.+)$)"},
       {R"(\) = (.+?)[,;] want (.+)$)"}}};
  static const LazyRE2 kExpectedFirst = {
      R"((?i)\bexpected:? ?<?(.+?)>?(?:[,;]| but|, but) (?:got|was|found):? ?<?(.+?)>?$)"};
  if (!signal.expected().empty() || !signal.actual().empty() || signal.source().empty() ||
      (signal.failing_tests().empty() && signal.kind() != "AssertionError"))
    return;
  for (const LazyRE2& pattern : kActualFirst) {
    if (RE2::PartialMatch(signal.message(), *pattern, signal.mutable_actual(),
                          signal.mutable_expected()))
      return;
  }
  RE2::PartialMatch(signal.message(), *kExpectedFirst, signal.mutable_expected(),
                    signal.mutable_actual());
}

// Where it happened, for a failure that no test's name tells apart: the function, and with no
// message the line of code too.
std::string Whereabouts(const v1::Signal& signal) {
  if (!signal.failing_tests().empty()) return signal.failing_tests(0);
  if (signal.frames().empty()) return "";
  const v1::Frame& frame = *signal.frames().rbegin();
  const std::string function = frame.function() == "<module>" ? "" : frame.function();
  if (!signal.message().empty() || frame.code().empty()) return function;
  return absl::StrCat(function, function.empty() ? "" : " ", "`", frame.code(), "`");
}

// Bare assertions may differ only in their numbers. Outside the candidate, lines do not move.
int FixedLine(const v1::Signal& signal) {
  if (!signal.message().empty() || signal.frames().empty()) return 0;
  const v1::Frame& frame = *signal.frames().rbegin();
  return absl::StrContains(frame.file(), "candidate") ? 0 : frame.line();
}

std::string SignatureOf(const v1::Failure& failure) {
  static const LazyRE2 kTemporary = {
      R"((/tmp|/var/tmp|/var/folders|/dev/shm|/coppice[\w.-]*)/[^\s'":,)]*)"};
  static const LazyRE2 kNumber = {
      R"(0[xX][[:xdigit:]]+|\b[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b|\b[0-9a-f]{12,}\b|)"
      R"([-+]?\d+(\.\d*)?([eE][-+]?\d+)?|[-+]?\b(inf|nan)\b)"};
  static const LazyRE2 kList = {R"(#([,\s]+#)+)"};
  const v1::Signal& signal = failure.signal();
  // What is wrong with an answer is quoted from it, and so never the same twice.
  std::string text =
      ComesFromAnswer(failure.kind())
          ? ""
          : absl::StrCat(signal.kind(), "\n", OneLine(signal.message(), 4 * kDetailsBytes), "\n",
                         Whereabouts(signal));
  RE2::GlobalReplace(&text, *kTemporary, "/");
  RE2::GlobalReplace(&text, *kNumber, "#");
  RE2::GlobalReplace(&text, *kList, "#");
  return HashOf(absl::StrCat(failure.kind(), "\n", FixedLine(signal), "\n", text)).substr(0, 16);
}

void Shorten(v1::Signal& signal) {
  static const LazyRE2 kWorkFolder = {R"(^(.*/coppice.*/work/|\./))"};
  auto& frames = *signal.mutable_frames();
  frames.DeleteSubrange(0, std::max(0, frames.size() - kFramesKept));
  for (v1::Frame& frame : frames) {
    RE2::Replace(frame.mutable_file(), *kWorkFolder, "");
    for (std::string* text : {frame.mutable_file(), frame.mutable_function(), frame.mutable_code()})
      *text = OneLine(*text, kWordBytes);
  }
  auto& tests = *signal.mutable_failing_tests();
  signal.set_failing_count(std::max(signal.failing_count(), tests.size()));
  if (tests.size() > kTestsKept) tests.DeleteSubrange(kTestsKept, tests.size() - kTestsKept);
  for (std::string& name : tests) name = OneLine(name, kWordBytes);
  for (std::string* text : {signal.mutable_kind(), signal.mutable_source()})
    *text = OneLine(*text, kWordBytes);
  for (std::string* text : {signal.mutable_message(), signal.mutable_suggestion(),
                            signal.mutable_expected(), signal.mutable_actual()})
    *text = OneLine(*text, kLineBytes);
  signal.set_details(
      std::string(absl::StripTrailingAsciiWhitespace(Head(signal.details(), kDetailsBytes))));
}

}  // namespace

v1::Signal ReadLog(absl::string_view text) {
  const std::vector<std::string> lines = PlainLines(text);
  // Test runners quote tracebacks, and a driver that saw a compiler fail often ends in one.
  for (const auto read : {ReadPytest, ReadUnittest, ReadGoogleTest, ReadRustRun, ReadRustc,
                          ReadCompiler, ReadSanitizer, ReadGo, ReadPython}) {
    if (MaybeSignal signal = read(lines)) return *std::move(signal);
  }
  return {};
}

void Distil(v1::Verdict& verdict) {
  ForEachText(verdict, MaskSecrets);
  if (!verdict.has_failure()) return;
  v1::Failure& failure = *verdict.mutable_failure();
  v1::Signal& signal = *failure.mutable_signal();
  if (signal.message().empty() && signal.source().empty()) {
    const v1::Signal given = std::exchange(signal, Read(verdict));
    if (!given.failing_tests().empty()) signal.clear_failing_tests();
    if (!given.frames().empty()) signal.clear_frames();
    signal.MergeFrom(given);
  }
  FindExpected(signal);
  if (failure.signature().empty() || failure.signature().size() > kMaxSignatureBytes)
    failure.set_signature(SignatureOf(failure));
  Shorten(signal);
}

void Distil(v1::Failure& failure) {
  v1::Verdict verdict;
  *verdict.mutable_failure() = std::move(failure);
  Distil(verdict);
  failure = std::move(*verdict.mutable_failure());
}

std::string Headline(const v1::Signal& signal) {
  std::string line =
      absl::StrCat(signal.kind(), signal.kind().empty() || signal.message().empty() ? "" : ": ",
                   signal.message());
  if (const std::string where = Whereabouts(signal); !where.empty())
    absl::StrAppend(&line, ", in ", where);
  return line;
}

std::string Explain(const v1::Failure& failure) {
  const v1::Signal& signal = failure.signal();
  const bool understood = !signal.source().empty() && signal.source() != "log";
  std::string text = understood ? Headline(signal) : failure.message();
  const auto add = [&](absl::string_view label, absl::string_view part) {
    if (!part.empty()) absl::StrAppend(&text, "\n", label, part);
  };
  for (const v1::Frame& frame : signal.frames()) {
    if (understood)
      add("  at ",
          absl::StrCat(frame.file(), ":", frame.line(), frame.function().empty() ? "" : " in ",
                       frame.function(), frame.code().empty() ? "" : ": ", frame.code()));
  }
  add("Expected: ", signal.expected());
  add("Actual: ", signal.actual());
  add("", signal.details());
  if (signal.failing_count() > 0)
    add("Failing tests: ",
        absl::StrCat(signal.failing_count(), signal.failing_tests().empty() ? "" : ": ",
                     absl::StrJoin(signal.failing_tests(), ", ")));
  add("Suggestion: ", signal.suggestion());
  return text;
}

}  // namespace coppice

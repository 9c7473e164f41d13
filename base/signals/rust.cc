#include "base/signals/log_readers.h"

namespace coppice {

MaybeSignal ReadRustc(Log log) {
  static const LazyRE2 kError = {R"(^error(?:\[E\d+\])?: (.+))"};
  static const LazyRE2 kPlace = {R"(^\s*--> (.+):(\d+):\d+$)"};
  static const LazyRE2 kBlank = {"^$"};
  static const LazyRE2 kEnd = {"^error: (aborting due to|could not compile)"};
  static const LazyRE2 kTypes = {"expected `([^`]+)`, found `([^`]+)`"};
  static const LazyRE2 kHelp = {R"(\bhelp: (.+))"};
  v1::Signal signal = MakeSignal("rust", "compile error", "");
  const Log errors = Rest(From(log, kError, signal.mutable_message()));
  const Log first = Until(errors, kBlank);
  std::string file;
  int line = 0;
  if (From(first, kPlace, &file, &line).empty()) return std::nullopt;
  AddFrame(signal, file, line);
  From(first, kTypes, signal.mutable_expected(), signal.mutable_actual());
  From(first, kHelp, signal.mutable_suggestion());
  signal.set_details(Joined(Until(Rest(errors), kEnd)));
  return signal;
}

MaybeSignal ReadRustRun(Log log) {
  // Before Rust 1.73 the message came first, in quotes.
  static const LazyRE2 kPanic = {
      R"(^thread '.*'(?: \(\d+\))? panicked at (?:'(.*)', )?(.+):(\d+):\d+:?$)"};
  static const LazyRE2 kEnd = {"^($|stack backtrace:|note: )"};
  static const LazyRE2 kFailed = {R"(^test (.+) \.\.\. FAILED$)"};
  static const LazyRE2 kLeft = {"^  left: (.+)"};
  static const LazyRE2 kRight = {"^ right: (.+)"};
  v1::Signal signal = MakeSignal("rust", "panic", "");
  AddFailingTests(log, kFailed, signal);
  if (!signal.failing_tests().empty()) signal.set_kind("test failure");
  std::string file;
  int line = 0;
  const Log panic = From(log, kPanic, signal.mutable_message(), &file, &line);
  if (panic.empty()) return signal.failing_tests().empty() ? MaybeSignal() : signal;
  AddFrame(signal, file, line);
  const Log report = Until(Rest(panic), kEnd);
  if (signal.message().empty() && !report.empty()) signal.set_message(report[0]);
  From(report, kLeft, signal.mutable_actual());
  From(report, kRight, signal.mutable_expected());
  if (signal.actual().empty()) signal.set_details(Joined(Rest(report)));
  return signal;
}

}  // namespace coppice

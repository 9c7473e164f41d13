#include "base/signals/log_readers.h"

namespace coppice {
namespace {

MaybeSignal ReadCompileError(Log log) {
  static const LazyRE2 kError = {R"(^(\S+\.go):(\d+):\d+: (.+))"};
  v1::Signal signal = MakeSignal("go", "compile error", "");
  std::string file;
  int line = 0;
  const Log errors = From(log, kError, &file, &line, signal.mutable_message());
  if (errors.empty()) return std::nullopt;
  AddFrame(signal, file, line);
  signal.set_details(Joined(Rest(errors)));
  return signal;
}

// Go lists the innermost frame first: a line with the call, and one with its place.
MaybeSignal ReadPanic(Log log) {
  static const LazyRE2 kPanic = {R"(^(?:panic|fatal error): (.+?)(?: \[recovered.*\])?$)"};
  static const LazyRE2 kStack = {R"(^goroutine \d+ .*\]:$)"};
  static const LazyRE2 kBlank = {"^$"};
  static const LazyRE2 kPlace = {R"(^\t(.+\.go):(\d+))"};
  static const LazyRE2 kCall = {R"(^(?:runtime\.|testing\.|panic\(|created by )|^(.+)\()"};
  v1::Signal signal = MakeSignal("go", "panic", "");
  Log stack = Until(Rest(From(From(log, kPanic, signal.mutable_message()), kStack)), kBlank);
  if (stack.empty()) return std::nullopt;
  for (; stack.size() > 1; stack = Rest(stack)) {
    std::string function;
    std::string file;
    int line = 0;
    if (RE2::PartialMatch(stack[1], *kPlace, &file, &line) &&
        RE2::PartialMatch(stack[0], *kCall, &function) && !function.empty())
      AddFrame(signal, file, line, function);
  }
  std::reverse(signal.mutable_frames()->pointer_begin(), signal.mutable_frames()->pointer_end());
  return signal;
}

}  // namespace

MaybeSignal ReadGo(Log log) {
  static const LazyRE2 kFailed = {R"(^\s*--- FAIL: (\S+))"};
  static const LazyRE2 kReport = {R"(^\s+(\S+\.go):(\d+): (.*))"};
  if (MaybeSignal error = ReadCompileError(log)) return error;
  const MaybeSignal panic = ReadPanic(log);
  v1::Signal signal = panic.value_or(MakeSignal("go", "test failure", ""));
  AddFailingTests(log, kFailed, signal);
  if (panic) return signal;
  if (signal.failing_tests().empty()) return std::nullopt;
  std::string file;
  int line = 0;
  // With -v, what a test reports comes before its result.
  if (!From(From(log, kFailed), kReport, &file, &line, signal.mutable_message()).empty() ||
      !From(log, kReport, &file, &line, signal.mutable_message()).empty())
    AddFrame(signal, file, line);
  return signal;
}

}  // namespace coppice

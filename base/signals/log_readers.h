#pragma once

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "coppice/v1/verdict.pb.h"

// Each reader gives the signal of a log in its form, and nothing for any other. Where there are
// several failures, it tells of the first and names the rest.
namespace coppice {

// Without line endings and colours.
using Log = std::span<const std::string>;
using MaybeSignal = std::optional<v1::Signal>;

MaybeSignal ReadPython(Log log);
MaybeSignal ReadUnittest(Log log);
MaybeSignal ReadPytest(Log log);
// Adds what pytest says of one failure to a signal of the kind `test failure`.
void ReadPytestSection(Log section, v1::Signal& signal);
MaybeSignal ReadGoogleTest(Log log);
// gcc, clang and their linkers.
MaybeSignal ReadCompiler(Log log);
// AddressSanitizer and its kin.
MaybeSignal ReadSanitizer(Log log);
MaybeSignal ReadRustc(Log log);
// A panic, or the tests of `cargo test`.
MaybeSignal ReadRustRun(Log log);
// The compiler, a panic, or `go test`.
MaybeSignal ReadGo(Log log);

// The log from its first line that matches; empty if none does.
template <typename... Groups>
Log From(Log log, const LazyRE2& pattern, Groups*... groups) {
  return {std::ranges::find_if(log,
                               [&](const std::string& line) {
                                 return RE2::PartialMatch(line, *pattern, groups...);
                               }),
          log.end()};
}

// The log before its first line that matches.
inline Log Until(Log log, const LazyRE2& pattern) {
  return log.first(log.size() - From(log, pattern).size());
}

inline Log Rest(Log log) { return log.empty() ? log : log.subspan(1); }

v1::Signal MakeSignal(const std::string& source, const std::string& kind,
                      const std::string& message);
void AddFrame(v1::Signal& signal, const std::string& file, int line,
              const std::string& function = "");
// Adds the first group of each line that matches, once each.
void AddFailingTests(Log log, const LazyRE2& pattern, v1::Signal& signal);
std::string Joined(Log log);

}  // namespace coppice

#include "base/signals/log_readers.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"

namespace coppice {

v1::Signal MakeSignal(const std::string& source, const std::string& kind,
                      const std::string& message) {
  v1::Signal signal;
  signal.set_source(source);
  signal.set_kind(kind);
  signal.set_message(message);
  return signal;
}

void AddFrame(v1::Signal& signal, const std::string& file, int line, const std::string& function) {
  v1::Frame& frame = *signal.add_frames();
  frame.set_file(file);
  frame.set_line(line);
  frame.set_function(function);
}

void AddFailingTests(Log log, const LazyRE2& pattern, v1::Signal& signal) {
  absl::flat_hash_set<std::string> seen;
  std::string name;
  for (const std::string& line : log) {
    if (RE2::PartialMatch(line, *pattern, &name) && seen.insert(name).second)
      signal.add_failing_tests(name);
  }
}

std::string Joined(Log log) {
  return std::string(absl::StripTrailingAsciiWhitespace(absl::StrJoin(log, "\n")));
}

}  // namespace coppice

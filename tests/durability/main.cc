// usage: coppice_storm FIRST [LAST]. Runs the trials of those seeds, and exits with 1 if any fails.

#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/synchronization/mutex.h"
#include "tests/durability/trial.h"

int main(int argc, char** argv) {
  uint64_t first = 0;
  uint64_t last = 0;
  if (argc < 2 || !absl::SimpleAtoi(argv[1], &first) || !absl::SimpleAtoi(argv[argc - 1], &last)) {
    std::cerr << "usage: coppice_storm FIRST [LAST]\n";
    return 2;
  }
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  std::map<std::string, int64_t> tally;
  for (uint64_t seed = first; seed <= last; ++seed) {
    const coppice::durability::Findings findings = coppice::durability::RunTrial(seed);
    for (const auto& [checker, text] : findings.violations)
      std::cout << "seed " << seed << ", checker " << static_cast<int>(checker) + 1 << ": " << text
                << std::endl;
    for (const auto& [what, count] : findings.tally) tally[what] += count;
    ++tally[findings.violations.empty() ? "seeds passed" : "seeds failed"];
  }
  for (const auto& [what, count] : tally) std::cout << count << " " << what << "\n";
  return tally.contains("seeds failed") ? 1 : 0;
}

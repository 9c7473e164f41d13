#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "coppice/v1/verdict.pb.h"

namespace coppice {

// One run of a test command.
struct TestRun {
  // Its exit status was 0.
  bool clean = false;
  // Whether each test that it names passed. Those that were skipped are not here.
  std::map<std::string, bool> tests;
};

// From the lines of unittest, pytest, GoogleTest, CTest, Go, Cargo and TAP.
std::map<std::string, bool> TestsInLog(absl::string_view log);

v1::Baseline BaselineOf(const std::vector<TestRun>& runs);

struct Regressions {
  std::vector<std::string> broken;
  // The command failed, and no test that it names accounts for that.
  bool command_broken = false;
  int fixed = 0;
};
Regressions CompareWith(const v1::Baseline& baseline, const TestRun& run);

}  // namespace coppice

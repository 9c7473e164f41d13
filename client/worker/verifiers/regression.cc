#include "client/worker/verifiers/regression.h"

#include <algorithm>
#include <array>

#include <utility>
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "base/limits.h"
#include "base/text.h"
#include "re2/re2.h"

namespace coppice {
namespace {

using Names = absl::flat_hash_set<std::string>;

struct LineForm {
  RE2 pattern;
  // Which group is the name. The other says whether it passed.
  int name_group;
};

const std::array<LineForm, 7>& LineForms() {
  static const std::array<LineForm, 7> kForms = {{
      {R"(^(FAIL|ERROR): (\w+ \([\w.]+\)))", 1},
      {R"(^(PASSED|FAILED|ERROR) (\S+\.py(?:::\S+)?))", 1},
      {R"(^\[ +(OK|FAILED) +\] ([\w/]+\.[\w/]+))", 1},
      {R"(Test +#\d+: (\S+) \.*[ *]+(Passed|Failed|Exception|Timeout))", 0},
      {R"(^\s*--- (PASS|FAIL): (\S+))", 1},
      {R"(^test (\S+) \.\.\. (ok|FAILED)$)", 0},
      {R"(^\s*(ok|not ok) \d+ (?:- )?([^#]*[^# ])(?: # time.*)?$)", 1},
  }};
  return kForms;
}

template <typename List>
Names NamesOf(const List& list) {
  return {list.begin(), list.end()};
}

}  // namespace

std::map<std::string, bool> TestsInLog(absl::string_view log) {
  std::map<std::string, bool> tests;
  // A test's docstring, and what it prints, come between unittest's name for it and its result.
  static const LazyRE2 kUnittestName = {R"(^(\w+ \([\w.]+\))(?:$| \.\.\.))"};
  static const LazyRE2 kUnittestPass = {R"((?:^| \.\.\. )ok$)"};
  std::string running;
  for (const absl::string_view whole : Lines(log)) {
    const absl::string_view line = absl::StripTrailingAsciiWhitespace(whole);
    RE2::PartialMatch({line.data(), line.size()}, *kUnittestName, &running);
    if (!running.empty() && RE2::PartialMatch({line.data(), line.size()}, *kUnittestPass))
      tests.try_emplace(std::exchange(running, ""), true);
    for (const LineForm& form : LineForms()) {
      std::array<std::string, 2> groups;
      if (line.size() > kKiB ||
          !RE2::PartialMatch({line.data(), line.size()}, form.pattern, groups.data(), &groups[1]))
        continue;
      const bool passed =
          IsOneOf(absl::AsciiStrToLower(groups[1 - form.name_group]), {"ok", "pass", "passed"});
      // Of several with one name, all must pass.
      bool& all_passed = tests.try_emplace(groups[form.name_group], true).first->second;
      all_passed = all_passed && passed;
      break;
    }
  }
  return tests;
}

v1::Baseline BaselineOf(const std::vector<TestRun>& runs) {
  v1::Baseline baseline;
  baseline.set_runs(static_cast<int>(runs.size()));
  baseline.set_clean_runs(static_cast<int>(std::ranges::count(runs, true, &TestRun::clean)));
  // Passes, and failures.
  std::map<std::string, std::pair<int, int>> counts;
  for (const TestRun& run : runs) {
    for (const auto& [name, passed] : run.tests)
      ++(passed ? counts[name].first : counts[name].second);
  }
  for (const auto& [name, count] : counts) {
    *(count.first == baseline.runs()    ? baseline.add_passing()
      : count.second == baseline.runs() ? baseline.add_failing()
                                        : baseline.add_flaky()) = name;
  }
  return baseline;
}

Regressions CompareWith(const v1::Baseline& baseline, const TestRun& run) {
  Regressions found;
  const auto passed = [&](const std::string& name) {
    return run.tests.contains(name) && run.tests.at(name);
  };
  const bool names_passes = baseline.passing_size() + baseline.excused_size() > 0;
  // One that is missing counts, or a patch could pass by ending the run early.
  std::ranges::copy_if(baseline.passing(), std::back_inserter(found.broken), std::not_fn(passed));
  Names known = NamesOf(baseline.failing());
  known.merge(NamesOf(baseline.flaky()));
  known.merge(NamesOf(baseline.excused()));
  // Mending a module that could not be imported brings tests to light, of which some may fail.
  const bool new_tests =
      names_passes && std::ranges::any_of(baseline.failing(), [&](const std::string& name) {
        return !run.tests.contains(name);
      });
  known.merge(NamesOf(baseline.passing()));
  bool any_failed = false;
  for (const auto& [name, passes] : run.tests) {
    any_failed = any_failed || !passes;
    if (!passes && !new_tests && !known.contains(name)) found.broken.push_back(name);
  }
  const bool flaky_command =
      baseline.clean_runs() > 0 && baseline.clean_runs() < baseline.runs() && known.empty();
  found.command_broken = !run.clean && !any_failed && !flaky_command &&
                         (!names_passes || baseline.clean_runs() == baseline.runs());
  const bool sound = found.broken.empty() && !found.command_broken;
  // A module that could not be imported has no name of its own once it can.
  found.fixed =
      static_cast<int>(std::ranges::count_if(baseline.failing(), [&](const std::string& name) {
        return passed(name) || (!run.tests.contains(name) && sound && (!names_passes || run.clean));
      }));
  if (baseline.failing().empty() && baseline.runs() > 0 && baseline.clean_runs() == 0 &&
      baseline.flaky().empty() && run.clean)
    found.fixed = 1;
  return found;
}

}  // namespace coppice

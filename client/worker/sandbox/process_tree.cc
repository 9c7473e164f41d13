#include "client/worker/sandbox/process_tree.h"

#include <re2/re2.h>
#include <unistd.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/limits.h"

namespace coppice {
namespace {

// Empty for a process that has just ended.
std::string ReadProc(const fs::path& path) { return ReadFile(path, 16 * kMiB).value_or(""); }

int64_t Field(pid_t process, absl::string_view file, const RE2& pattern) {
  int64_t value = 0;
  RE2::PartialMatch(ReadProc(absl::StrCat("/proc/", process, "/", file)), pattern, &value);
  return value;
}

}  // namespace

std::vector<pid_t> Descendants(pid_t root) {
  std::vector<pid_t> found = {root};
  for (size_t i = 0; i < found.size(); ++i) {
    std::error_code gone;
    for (fs::directory_iterator thread(absl::StrCat("/proc/", found[i], "/task"), gone);
         !gone && thread != fs::directory_iterator(); thread.increment(gone)) {
      const std::string children = ReadProc(thread->path() / "children");
      for (const absl::string_view word : absl::StrSplit(children, ' ')) {
        if (pid_t child = 0; absl::SimpleAtoi(word, &child) && child > 0) found.push_back(child);
      }
    }
  }
  found.erase(found.begin());
  return found;
}

bool HoldMoreThan(const std::vector<pid_t>& processes, int64_t limit) {
  static const LazyRE2 kResidentPages = {R"(^\d+ (\d+))"};
  static const LazyRE2 kProportionalKiB = {R"(\nPss:\s*(\d+))"};
  const auto resident = [](pid_t process) {
    return Field(process, "statm", *kResidentPages) * getpagesize();
  };
  int64_t total = 0;
  for (const pid_t process : processes) total += resident(process);
  if (total <= limit) return false;
  // The exact figure is slow to get, and a process can hide it.
  total = 0;
  for (const pid_t process : processes) {
    const int64_t share = Field(process, "smaps_rollup", *kProportionalKiB) * kKiB;
    total += share > 0 ? share : resident(process);
  }
  return total > limit;
}

}  // namespace coppice

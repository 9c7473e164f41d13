#include "base/problem/changes.h"

#include <re2/re2.h>

#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "base/text.h"

namespace coppice {
namespace {

constexpr size_t kMaxFilesNamed = 20;

void CompareValues(const std::string& path, const Json& before, const Json& after,
                   Changes& changes) {
  if (before == after) return;
  if (before.is_object() && after.is_object()) {
    Json keys = before;
    keys.update(after);
    for (const auto& item : keys.items()) {
      CompareValues(absl::StrCat(path, path.empty() ? "" : ".", item.key()),
                    before.value(item.key(), Json()), after.value(item.key(), Json()), changes);
    }
  } else if (before.is_array() && after.is_array() && before.size() == after.size() &&
             before[0].is_object()) {
    for (size_t i = 0; i < before.size(); ++i)
      CompareValues(absl::StrCat(path, "[", i, "]"), before[i], after[i], changes);
  } else {
    static const LazyRE2 kScoring = {
        R"(stages.*|objective\.(metric|goal|tie_break.*)|candidate\.(kind|suffix))"};
    const auto show = [](const Json& value) {
      return value.is_null() ? "unset" : OneLine(Dump(value), 80);
    };
    (RE2::FullMatch(path, *kScoring) ? changes.scoring : changes.other)
        .push_back(absl::StrCat(path, ": ", show(before), " -> ", show(after)));
  }
}

void CompareFiles(const v1::Problem& before, const v1::Problem& after, Changes& changes) {
  std::map<std::string, std::pair<const v1::File*, const v1::File*>> files;
  for (const v1::File& file : before.files()) files[file.path()].first = &file;
  for (const v1::File& file : after.files()) files[file.path()].second = &file;
  size_t count = 0;
  for (const auto& [path, forms] : files) {
    const auto [was, is] = forms;
    if (was != nullptr && is != nullptr && was->hash() == is->hash() &&
        was->executable() == is->executable())
      continue;
    if (++count > kMaxFilesNamed) continue;
    changes.scoring.push_back(absl::StrCat(OneLine(path, 200), was == nullptr  ? " was added"
                                                               : is == nullptr ? " was removed"
                                                                               : " changed"));
  }
  if (count > kMaxFilesNamed)
    changes.scoring.push_back(absl::StrCat(count - kMaxFilesNamed, " more files changed"));
}

Json Settings(v1::Problem problem) {
  problem.clear_files();
  return ToJson(problem);
}

}  // namespace

Changes Compare(const v1::Problem& before, const v1::Problem& after) {
  Changes changes;
  CompareValues("", Settings(before), Settings(after), changes);
  CompareFiles(before, after, changes);
  return changes;
}

}  // namespace coppice

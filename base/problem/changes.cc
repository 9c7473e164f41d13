#include "base/problem/changes.h"

#include <re2/re2.h>
#include <nlohmann/json.hpp>

#include <map>

#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "base/problem/bundle.h"
#include "base/problem/command.h"
#include "base/text.h"

namespace coppice {
namespace {

constexpr size_t kMaxFilesNamed = 20;

// Settings of a stage or a judge on which no score and no choice depends.
bool IsNeutral(const std::string& path) {
  static const LazyRE2 kNeutral = {
      R"(.*\.(model\.(\w+_price|api_key_env|max_\w+|\w+_per_minute|idle_timeout)|judge\.timeout|manual\..*|round\.(size|top|budget)|meta_review(_every)?))"};
  return RE2::FullMatch(path, *kNeutral);
}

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
        R"(stages.*|objective\.(metric|goal|tie_break.*)|candidate\.(kind|suffix)|approaches\.banned)"};
    const auto show = [](const Json& value) {
      return value.is_null() ? "unset" : OneLine(Dump(value), 80);
    };
    (RE2::FullMatch(path, *kScoring) && !IsNeutral(path) ? changes.scoring : changes.other)
        .push_back(absl::StrCat(path, ": ", show(before), " -> ", show(after)));
  }
}

// The owner says that no verifier reads an ignored file.
bool AffectsScores(const v1::Problem& problem, const std::string& path) {
  const bool generates =
      std::any_of(problem.generators().begin(), problem.generators().end(),
                  [&](const v1::Generator& generator) {
                    const v1::Command& command = generator.command();
                    return ScriptOf(command) == path ||
                           (CommandText(command) + " ").starts_with("./" + path + " ");
                  });
  const bool verifies = std::any_of(problem.stages().begin(), problem.stages().end(),
                                    [&](const v1::Stage& stage) { return Mentions(stage, path); });
  return verifies || (!generates && !IsIgnored(problem, path));
}

void CompareFiles(const v1::Problem& before, const v1::Problem& after, Changes& changes) {
  std::map<std::string, std::pair<const v1::File*, const v1::File*>> files;
  for (const v1::File& file : before.files()) files[file.path()].first = &file;
  for (const v1::File& file : after.files()) files[file.path()].second = &file;
  Changes found;
  for (const auto& [path, forms] : files) {
    const auto [was, is] = forms;
    if (was != nullptr && is != nullptr && was->hash() == is->hash() && was->link() == is->link() &&
        was->executable() == is->executable())
      continue;
    (AffectsScores(after, path) ? found.scoring : found.other)
        .push_back(absl::StrCat(OneLine(path, 200), was == nullptr  ? " was added"
                                                    : is == nullptr ? " was removed"
                                                                    : " changed"));
  }
  for (const auto kind : {&Changes::scoring, &Changes::other}) {
    std::vector<std::string>& lines = found.*kind;
    if (const size_t count = lines.size(); count > kMaxFilesNamed) {
      lines.resize(kMaxFilesNamed);
      lines.push_back(absl::StrCat(count - kMaxFilesNamed, " more files changed"));
    }
    (changes.*kind).insert((changes.*kind).end(), lines.begin(), lines.end());
  }
}

Json Settings(v1::Problem problem) {
  problem.clear_files();
  return ToJson(problem);
}

}  // namespace

Changes Compare(const v1::Problem& before, const v1::Problem& after) {
  Changes changes;
  CompareValues("", Settings(before), Settings(after), changes);
  // A review that runs out of time is asked for again, so its limit has no part in a score.
  for (int i = 0; i < after.stages_size(); ++i) {
    const auto found = std::ranges::find_if(changes.scoring, [&](const std::string& line) {
      return after.stages(i).has_rubric() &&
             line.starts_with(absl::StrCat("stages[", i, "].timeout:"));
    });
    if (found == changes.scoring.end()) continue;
    changes.other.push_back(*found);
    changes.scoring.erase(found);
  }
  CompareFiles(before, after, changes);
  return changes;
}

bool ChangesTheChoice(const v1::SelectionSettings& before, const v1::SelectionSettings& after) {
  Changes changes;
  CompareValues("selection", ToJson(before), ToJson(after), changes);
  return std::ranges::any_of(changes.other, [](const std::string& line) {
    return !IsNeutral(line.substr(0, line.find(": ")));
  });
}

}  // namespace coppice

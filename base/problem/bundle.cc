#include "base/problem/bundle.h"

#include <fnmatch.h>

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"

namespace coppice {

bool PatternCovers(const std::string& pattern, const std::string& path) {
  if (absl::StrContains(pattern, "**"))
    return fnmatch(absl::StrReplaceAll(pattern, {{"**/", "*"}}).c_str(), path.c_str(),
                   FNM_LEADING_DIR) == 0;
  // Taken literally too, for names such as `answers[1].txt`.
  return path == pattern || absl::StartsWith(path, pattern + "/") ||
         fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

bool IsSafePath(const std::string& path) {
  if (path.size() > 1024 || absl::StrContains(path, '\0')) return false;
  const std::vector<absl::string_view> parts = absl::StrSplit(path, '/');
  return std::ranges::none_of(parts, [](absl::string_view part) {
    return part.empty() || part == "." || part == ".." || part.size() > 255;
  });
}

bool IsRepositoryPath(const std::string& path) {
  return IsSafePath(path) && !absl::StrContains("/" + absl::AsciiStrToLower(path) + "/", "/.git/");
}

bool IsArtifactName(const std::string& name) {
  return IsSafePath(name) && name.size() <= kMaxNameBytes && !absl::StrContains(name, '/');
}

bool MatchesAny(const google::protobuf::RepeatedPtrField<std::string>& patterns,
                const std::string& path) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const std::vector<std::string> parts = absl::StrSplit(path, '/');
    return PatternCovers(pattern, path) || std::ranges::any_of(parts, [&](const std::string& part) {
             return PatternCovers(pattern, part);
           });
  });
}

bool IsIgnored(const v1::Problem& problem, const std::string& path) {
  return MatchesAny(problem.ignore(), path);
}

const v1::File* FindFile(const v1::Problem& problem, const std::string& path) {
  for (const v1::File& file : problem.files()) {
    if (file.path() == path) return &file;
  }
  return nullptr;
}

bool IsPrivate(const v1::Stage& stage, const std::string& path) {
  return std::any_of(stage.private_().begin(), stage.private_().end(),
                     [&](const std::string& pattern) { return PatternCovers(pattern, path); });
}

bool IsPrivate(const v1::Problem& problem, const std::string& path) {
  return std::any_of(problem.stages().begin(), problem.stages().end(),
                     [&](const v1::Stage& stage) { return IsPrivate(stage, path); });
}

v1::Bundle BundleFor(const v1::Problem& problem, const v1::Stage* stage) {
  v1::Bundle bundle;
  for (const v1::File& file : problem.files()) {
    if (!IsPrivate(problem, file.path())) {
      *bundle.add_files() = file;
    } else if (stage != nullptr && IsPrivate(*stage, file.path())) {
      *bundle.add_private_files() = file;
    }
  }
  return bundle;
}

}  // namespace coppice

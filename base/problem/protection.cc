#include "base/problem/protection.h"

#include "base/problem/bundle.h"
#include "re2/re2.h"

namespace coppice {

bool IsTestPath(const std::string& path) {
  static const LazyRE2 kFolder = {
      R"((?i)(^|/)(tests?|__tests__|__snapshots__|testdata|\.github)/|^specs?/)"};
  static const LazyRE2 kFile = {
      R"((^|/)(tests?\.\w+|tests?[_-][^/]*|[^/]*[._-](tests?|unittest)\.\w+|[^/]*(\.spec\.\w+|_spec\.rb)|)"
      R"([^/]*Tests?\.(java|kt|cs|php|swift)|(conftest|sitecustomize|noxfile)\.py|(pytest|tox)\.ini|)"
      R"((jest|vitest|karma)\.conf[^/]*|\.mocharc[^/]*|phpunit\.xml[^/]*)$)"};
  return RE2::PartialMatch(path, *kFolder) || RE2::PartialMatch(path, *kFile);
}

std::optional<std::string> Protection(const v1::Repository& repository, const std::string& path,
                                      bool fixed) {
  if (MatchesAny(repository.protected_(), path)) return "is protected";
  if (!repository.editable().empty() && !MatchesAny(repository.editable(), path))
    return "is not among the paths that may change";
  if (fixed) return "is a part of the verifier";
  if (IsTestPath(path) && !MatchesAny(repository.unprotected(), path))
    return "is a test, or configures the tests";
  return std::nullopt;
}

}  // namespace coppice

#include "base/patch/gate.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/failure.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/problem/bundle.h"
#include "base/problem/protection.h"
#include "base/source/fingerprint.h"
#include "base/source/language.h"
#include "base/source/markers.h"
#include "base/text.h"
#include "base/units.h"

namespace coppice {
namespace {

// The files are sorted.
auto FirstFrom(const v1::Problem& problem, const std::string& path) {
  return std::ranges::lower_bound(problem.files(), path, {}, &v1::File::path);
}

const v1::File* Find(const v1::Problem& problem, const std::string& path) {
  const auto found = FirstFrom(problem, path);
  return found != problem.files().end() && found->path() == path ? &*found : nullptr;
}

// Why no text file can be read or written there.
std::optional<std::string> Obstacle(const v1::Problem& problem, const std::string& path) {
  if (const v1::File* file = Find(problem, path)) {
    if (!file->link().empty()) return "is a link";
    if (file->size_bytes() > kMaxPatchedFileBytes)
      return "is larger than " + FormatSize(kMaxPatchedFileBytes);
  }
  if (const auto inner = FirstFrom(problem, path + "/");
      inner != problem.files().end() && inner->path().starts_with(path + "/"))
    return "is a folder";
  for (fs::path above = fs::path(path).parent_path(); !above.empty(); above = above.parent_path()) {
    if (Find(problem, above) != nullptr) return "has a file or a link where its folder would be";
  }
  return std::nullopt;
}

// Before it is applied, or its error would tell what a private file holds.
std::optional<v1::Failure> Trespass(const v1::Problem& problem, const Patch& patch) {
  for (const FileChange& change : patch) {
    for (const std::string& path : {change.old_path, change.new_path}) {
      if (path.empty()) continue;
      const v1::File* file = Find(problem, path);
      if (const auto why =
              Protection(problem.repository(), path,
                         (file != nullptr && file->fixed()) || IsPrivate(problem, path)))
        return MakeFailure(v1::FAILURE_KIND_PROTECTED_PATH, "`", OneLine(ToUtf8(path), 200), "` ",
                           *why);
    }
  }
  return std::nullopt;
}

std::string FormOf(const std::string& path, const MaybeFile& file) {
  if (!file) return "";
  return (file->executable ? "x" : "-") +
         Fingerprint({LanguageOf(fs::path(path).extension().string()).syntax, file->content});
}

}  // namespace

CheckedPatch CheckPatch(const v1::Problem& problem, absl::string_view text,
                        absl::FunctionRef<std::string(const v1::File&)> read) {
  auto patch = ParsePatch(text);
  if (!patch.ok())
    return {MakeFailure(v1::FAILURE_KIND_BAD_PATCH,
                        "it is no unified diff: ", patch.status().message())};
  if (auto failure = Trespass(problem, *patch)) return {std::move(failure)};
  PatchedFiles before;
  const auto after = ApplyPatch(*patch, [&](const std::string& path) -> absl::StatusOr<MaybeFile> {
    if (const auto obstacle = Obstacle(problem, path))
      return absl::InvalidArgumentError(
          absl::StrCat("`", OneLine(ToUtf8(path), 200), "` ", *obstacle));
    const v1::File* file = Find(problem, path);
    return before[path] =
               file == nullptr ? MaybeFile() : FileState{read(*file), file->executable()};
  });
  if (!after.ok())
    return {
        MakeFailure(v1::FAILURE_KIND_BAD_PATCH, "it does not apply: ", after.status().message())};
  std::string forms;
  for (const auto& [path, file] : *after) {
    const MaybeFile& old = before[path];
    if (const absl::Status markers =
            CheckMarkers(old ? old->content : "", file ? file->content : "");
        !markers.ok())
      return {MakeFailure(v1::FAILURE_KIND_OUTSIDE_BLOCK, "`", OneLine(path, 200),
                          "`: ", ToUtf8(markers.message()))};
    if (const std::string form = FormOf(path, file); form != FormOf(path, old))
      forms += HashOf(path) + HashOf(form);
  }
  return {std::nullopt, *std::move(patch), Fingerprint({Syntax::kUnknown, forms})};
}

}  // namespace coppice

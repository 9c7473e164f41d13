#include "base/patch/apply.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/problem/bundle.h"
#include "base/text.h"

namespace coppice {
namespace {

using absl::string_view;

// Bounds the work that a hunk which fits nowhere can cause.
constexpr int64_t kFurthestMove = 2000;

absl::Status Refusal(const std::string& path, string_view what) {
  return absl::InvalidArgumentError(absl::StrCat("`", OneLine(ToUtf8(path), 200), "` ", what));
}

// The nearest place to the one that it names, from `least` on.
std::optional<int64_t> Locate(const std::vector<string_view>& lines, const Hunk& hunk,
                              int64_t least) {
  std::vector<string_view> wanted;
  for (const Hunk::Line& line : hunk.lines) {
    if (line.sign != '+') wanted.push_back(line.text);
  }
  for (int64_t move = 0; move <= (wanted.empty() ? 0 : kFurthestMove); ++move) {
    for (const int64_t at : {hunk.lines_before - move, hunk.lines_before + move}) {
      if (at >= least && at + std::ssize(wanted) <= std::ssize(lines) &&
          std::equal(wanted.begin(), wanted.end(), lines.begin() + at))
        return at;
    }
  }
  return std::nullopt;
}

absl::StatusOr<std::string> ApplyHunks(const FileChange& change, string_view before) {
  const std::vector<string_view> lines = Lines(before);
  std::string after;
  int64_t done = 0;
  for (const Hunk& hunk : change.hunks) {
    const auto at = Locate(lines, hunk, done);
    if (!at)
      return Refusal(change.path(), absl::StrCat("does not have the lines of the hunk at line ",
                                                 hunk.lines_before + 1));
    for (; done < *at; ++done) absl::StrAppend(&after, lines[done]);
    for (const Hunk::Line& line : hunk.lines) {
      if (line.sign != '-') after += line.text;
      if (line.sign != '+') ++done;
    }
  }
  for (; done < std::ssize(lines); ++done) absl::StrAppend(&after, lines[done]);
  return after;
}

absl::Status ApplyChange(const FileChange& change, FileReader read, PatchedFiles& files) {
  if (!change.opaque.empty()) return Refusal(change.path(), "is no text file");
  const auto current = [&](const std::string& path) -> absl::StatusOr<MaybeFile> {
    if (path.empty()) return std::nullopt;
    if (!IsRepositoryPath(path)) return Refusal(path, "is not a plain path within the repository");
    return files.contains(path) ? files.at(path) : read(path);
  };
  ASSIGN_OR_RETURN(const MaybeFile old, current(change.old_path));
  if (!change.old_path.empty() && !old) return Refusal(change.old_path, "does not exist");
  if (change.new_path != change.old_path) {
    ASSIGN_OR_RETURN(const MaybeFile there, current(change.new_path));
    if (there) return Refusal(change.new_path, "exists already");
    if (old && !change.copied) files[change.old_path] = std::nullopt;
  }
  FileState file = old.value_or(FileState());
  ASSIGN_OR_RETURN(file.content, ApplyHunks(change, file.content));
  file.executable = change.executable.value_or(file.executable);
  if (!change.new_path.empty()) {
    files[change.new_path] = std::move(file);
  } else if (!file.content.empty()) {
    return Refusal(change.old_path, "has more lines than the patch deletes");
  }
  return absl::OkStatus();
}

absl::StatusOr<fs::path> Resolve(const fs::path& folder, const std::string& path) {
  if (!IsRepositoryPath(path)) return Refusal(path, "is not a plain path within the repository");
  fs::path step = folder;
  for (const fs::path& part : fs::path(path)) {
    if (std::error_code error; fs::is_symlink(step /= part, error))
      return Refusal(path, "is a link, or leads through one");
  }
  return step;
}

}  // namespace

absl::StatusOr<PatchedFiles> ApplyPatch(const Patch& patch, FileReader read) {
  if (std::ssize(patch) > kMaxPatchedFiles)
    return absl::InvalidArgumentError(
        absl::StrCat("it changes more than ", kMaxPatchedFiles, " files"));
  PatchedFiles files;
  for (const FileChange& change : patch) RETURN_IF_ERROR(ApplyChange(change, read, files));
  for (const auto& [path, file] : files) {
    for (fs::path above = fs::path(path).parent_path(); file && !above.empty();
         above = above.parent_path()) {
      if (files.contains(above) && files.at(above))
        return Refusal(above, "is both a file and a folder");
    }
  }
  return files;
}

absl::StatusOr<MaybeFile> ReadWithin(const fs::path& folder, const std::string& path) {
  ASSIGN_OR_RETURN(const fs::path place, Resolve(folder, path));
  struct stat about {};
  if (lstat(place.c_str(), &about) != 0) return std::nullopt;
  const auto file = OpenPlainFile(place);
  auto content = file.ok() ? ReadAll(*file, kMaxPatchedFileBytes) : file.status();
  if (!content.ok()) return Refusal(path, content.status().message());
  return FileState{*std::move(content), (about.st_mode & S_IXUSR) != 0};
}

absl::Status WriteWithin(const fs::path& folder, const std::string& path, const MaybeFile& file) {
  ASSIGN_OR_RETURN(const fs::path place, Resolve(folder, path));
  std::error_code error;
  const fs::file_status before = fs::status(place, error);
  if (fs::is_directory(before)) return Refusal(path, "is a folder");
  fs::remove(place, error);
  if (!file) return absl::OkStatus();
  if (const absl::Status made = MakeFolders(place.parent_path()); !made.ok())
    return absl::IsResourceExhausted(made) ? made
                                           : Refusal(path, "has a file where its folder would be");
  ASSIGN_OR_RETURN(const Fd target,
                   Open(place, O_WRONLY | O_CREAT | O_EXCL, file->executable ? 0777 : 0666));
  const bool was_executable = (before.permissions() & fs::perms::owner_exec) != fs::perms::none;
  if (fs::is_regular_file(before) && was_executable == file->executable)
    fs::permissions(place, before.permissions(), error);
  return WriteAll(target, file->content);
}

absl::Status ApplyWithin(const fs::path& folder, const Patch& patch) {
  ASSIGN_OR_RETURN(const PatchedFiles files, ApplyPatch(patch, [&](const std::string& path) {
                     return ReadWithin(folder, path);
                   }));
  // In order of path, so a file is deleted before a folder takes its name.
  for (const auto& [path, file] : files) RETURN_IF_ERROR(WriteWithin(folder, path, file));
  return absl::OkStatus();
}

}  // namespace coppice

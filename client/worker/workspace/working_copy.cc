#include "client/worker/workspace/working_copy.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/limits.h"
#include "base/problem/bundle.h"
#include "base/problem/protection.h"
#include "base/text.h"
#include "client/worker/workspace/git.h"
#include "client/worker/workspace/listing.h"

namespace coppice {
namespace {

bool IsBinary(const MaybeFile& file) { return file && absl::StrContains(file->content, '\0'); }

// For a link, or a file that is too large to read.
bool SeemsUntouched(const LocalFile& original, const fs::path& copy) {
  std::error_code error;
  return original.link.empty()
             ? static_cast<int64_t>(fs::file_size(copy, error)) == original.size_bytes
             : fs::read_symlink(copy, error).string() == original.link;
}

const char* ModeOf(const MaybeFile& file) { return file->executable ? "100755" : "100644"; }

std::string HeaderOf(const std::string& path, const MaybeFile& before, const MaybeFile& after,
                     bool has_hunks) {
  const std::string old_name = QuotePath("a/" + path);
  const std::string new_name = QuotePath("b/" + path);
  std::string header = absl::StrCat("diff --git ", old_name, " ", new_name, "\n");
  if (!before || !after) {
    absl::StrAppend(&header, before ? "deleted" : "new", " file mode ",
                    ModeOf(before ? before : after), "\n");
  } else if (before->executable != after->executable) {
    absl::StrAppend(&header, "old mode ", ModeOf(before), "\nnew mode ", ModeOf(after), "\n");
  }
  // As git does, so that `patch` knows where a name with a space ends.
  const char* end = absl::StrContains(path, ' ') ? "\t\n" : "\n";
  if (has_hunks)
    absl::StrAppend(&header, "--- ", before ? old_name + end : "/dev/null\n", "+++ ",
                    after ? new_name + end : "/dev/null\n");
  return header;
}

v1::Proposal Failed(v1::Proposal proposal, v1::FailureKind kind, absl::string_view message) {
  *proposal.mutable_failure() = MakeFailure(kind, message);
  proposal.clear_content();
  return proposal;
}

}  // namespace

absl::Status ApplyTo(Cell& cell, const std::string& patch) {
  ASSIGN_OR_RETURN(const Patch parsed, ParsePatch(patch));
  for (const FileChange& change : parsed) RETURN_IF_ERROR(cell.Own(change.old_path));
  return ApplyWithin(cell.work(), parsed);
}

WorkingCopy::WorkingCopy(Cell cell, const LocalBundle& bundle, const v1::Workshop& workshop)
    : cell_(std::move(cell)), workshop_(&workshop) {
  for (const LocalFile& file : bundle.files) originals_[file.path] = &file;
}

absl::StatusOr<WorkingCopy> WorkingCopy::Create(const fs::path& scratch, const LocalBundle& bundle,
                                                const v1::Workshop& workshop) {
  ASSIGN_OR_RETURN(Cell cell, Cell::Create(scratch, false));
  RETURN_IF_ERROR(cell.Add(bundle.files));
  return WorkingCopy(std::move(cell), bundle, workshop);
}

absl::Status WorkingCopy::Switch(const std::string& patch) {
  ASSIGN_OR_RETURN(const Patch parsed, ParsePatch(patch));
  ASSIGN_OR_RETURN(const PatchedFiles files,
                   ApplyPatch(parsed, [this](const std::string& path) { return Original(path); }));
  for (const std::string& path : std::exchange(patched_, {})) {
    ASSIGN_OR_RETURN(const MaybeFile original, Original(path));
    RETURN_IF_ERROR(WriteWithin(cell_.work(), path, original));
  }
  for (const auto& [path, file] : files) {
    patched_.insert(path);
    RETURN_IF_ERROR(WriteWithin(cell_.work(), path, file));
  }
  return absl::OkStatus();
}

absl::Status WorkingCopy::Commit() const {
  RETURN_IF_ERROR(
      PlainGit(cell_.work(), {"init", "--quiet", "--template=", "--initial-branch=main"}).status());
  RETURN_IF_ERROR(
      PlainGit(cell_.work(), {"-c", "core.looseCompression=0", "add", "--all", "--force"})
          .status());
  return PlainGit(cell_.work(),
                  {"-c", "user.name=Coppice", "-c", "user.email=", "-c", "gc.auto=0", "commit",
                   "--quiet", "--allow-empty", "--message=The starting point"})
      .status();
}

std::optional<std::string> WorkingCopy::Protects(const std::string& path) const {
  const auto original = originals_.find(path);
  return Protection(workshop_->repository(), path,
                    original != originals_.end() && original->second->fixed);
}

absl::StatusOr<MaybeFile> WorkingCopy::Original(const std::string& path) const {
  const auto found = originals_.find(path);
  if (found == originals_.end()) return std::nullopt;
  const LocalFile& file = *found->second;
  if (!file.link.empty() || file.size_bytes > kMaxPatchedFileBytes)
    return absl::InvalidArgumentError(absl::StrCat("`", path, "` is a link, or is too large"));
  ASSIGN_OR_RETURN(std::string content, ReadFile(file.source, kMaxPatchedFileBytes));
  return FileState{std::move(content), file.executable};
}

absl::StatusOr<std::vector<std::string>> WorkingCopy::Paths() const {
  ASSIGN_OR_RETURN(const std::vector<std::string> present,
                   ListUnignored(cell_.work(), cell_.root()));
  std::set<std::string> paths = patched_;
  for (const auto& [path, file] : originals_) paths.insert(path);
  for (const std::string& path : present) {
    if (!MatchesAny(workshop_->ignore(), path)) paths.insert(path);
  }
  return std::vector(paths.begin(), paths.end());
}

absl::StatusOr<std::string> WorkingCopy::DiffOf(const std::string& path,
                                                std::string& reason) const {
  const auto before = Original(path);
  if (absl::IsInvalidArgument(before.status())) {
    if (!SeemsUntouched(*originals_.at(path), cell_.work() / path))
      reason = "is a link, or is too large";
    return "";
  }
  RETURN_IF_ERROR(before.status());
  const auto after = ReadWithin(cell_.work(), path);
  if (after.ok() && *after == *before) return "";
  if (!after.ok() || !IsUtf8(path) || IsBinary(*before) || IsBinary(*after)) {
    reason = "is no text file";
  } else if (const auto why = Protects(path)) {
    reason = *why;
  }
  if (!reason.empty()) return "";
  ASSIGN_OR_RETURN(const std::string hunks,
                   HunksBetween(before->value_or(FileState()).content,
                                after->value_or(FileState()).content, cell_.root()));
  return HeaderOf(path, *before, *after, !hunks.empty()) + hunks;
}

absl::StatusOr<v1::Proposal> WorkingCopy::Propose() const {
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, Paths());
  v1::Proposal proposal;
  proposal.set_technique("edit");
  int files = 0;
  for (const std::string& path : paths) {
    std::string reason;
    ASSIGN_OR_RETURN(const std::string diff, DiffOf(path, reason));
    if (!reason.empty() && proposal.left_out_size() < kMaxPatchedFiles)
      proposal.add_left_out(absl::StrCat("`", ToUtf8(path), "` ", reason));
    if (!IsUtf8(diff))
      return Failed(proposal, v1::FAILURE_KIND_BAD_PATCH,
                    "the lines of `" + path + "` at its changes are not UTF-8");
    proposal.mutable_content()->append(diff);
    if ((!diff.empty() && ++files > kMaxPatchedFiles) ||
        std::ssize(proposal.content()) > kMaxReplyBytes)
      return Failed(
          proposal, v1::FAILURE_KIND_TOO_LARGE,
          "it changes far too much, up to `" + path + "`; list what a build leaves under `ignore`");
  }
  if (!proposal.content().empty()) return proposal;
  return proposal.left_out().empty()
             ? Failed(proposal, v1::FAILURE_KIND_NO_EDIT, "no file differs from the untouched code")
             : Failed(proposal, v1::FAILURE_KIND_PROTECTED_PATH,
                      "all its changes are left out: " + proposal.left_out(0));
}

}  // namespace coppice

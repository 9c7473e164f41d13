#include "client/problem_file/repository.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/problem/bundle.h"
#include "base/problem/command.h"
#include "base/text.h"
#include "client/problem_file/folder.h"
#include "client/worker/workspace/git.h"
#include "client/worker/workspace/listing.h"

namespace coppice {
namespace {

template <typename... Parts>
absl::Status RepositoryMistake(const char* key, const Parts&... parts) {
  return Error(v1::ERROR_REASON_INVALID_PROBLEM, "repository.", key, ": ", parts...);
}

// Through an index of its own, so that nothing in the repository changes. `git archive` would leave
// out and rewrite files by their attributes.
absl::StatusOr<std::vector<std::string>> CheckOut(const std::string& commit, ProblemFile& loaded) {
  ASSIGN_OR_RETURN(TempFolder folder, TempFolder::Create());
  loaded.checkout = std::make_shared<TempFolder>(std::move(folder));
  loaded.snapshot = RealPath(loaded.checkout->path()) / "files";
  RETURN_IF_ERROR(MakeFolders(loaded.snapshot));
  ASSIGN_OR_RETURN(const std::string found,
                   UsersGit(loaded.repository, {"rev-parse", "--absolute-git-dir", "--verify",
                                                "--end-of-options", commit + ":./"}));
  const std::vector<std::string> lines = absl::StrSplit(found, '\n');
  const std::vector<std::string> variables = {
      "GIT_DIR=" + lines[0], "GIT_WORK_TREE=" + loaded.snapshot.string(),
      "GIT_INDEX_FILE=" + (loaded.snapshot.parent_path() / "index").string()};
  RETURN_IF_ERROR(UsersGit(loaded.snapshot,
                           {"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c",
                            "core.fsmonitor=false", "-c", "submodule.recurse=false", "read-tree",
                            "--reset", "-u", lines[1]},
                           variables)
                      .status());
  ASSIGN_OR_RETURN(
      const std::string listing,
      UsersGit(loaded.snapshot, {"-c", "core.fsmonitor=false", "ls-files", "-z"}, variables));
  return absl::StrSplit(listing, '\0', absl::SkipEmpty());
}

class Collector {
 public:
  Collector(const std::vector<fs::path>& skipped, ProblemFile& loaded)
      : skipped_(skipped), loaded_(loaded) {
    // Or its private files would be there for all, under another path.
    if (loaded.folder != loaded.repository && IsWithin(loaded.folder, loaded.repository))
      skipped_.push_back(loaded.folder);
  }

  absl::Status Add(const std::string& path) {
    const fs::path source = loaded_.snapshot / path;
    std::error_code error;
    const fs::file_status status = fs::symlink_status(source, error);
    const auto holds = [&](const fs::path& skipped) {
      return IsWithin(loaded_.repository / path, skipped) && !IsWithin(loaded_.repository, skipped);
    };
    if ((!fs::is_regular_file(status) && !fs::is_symlink(status)) ||
        std::ranges::any_of(skipped_, holds) || IsIgnored(loaded_.problem, path) ||
        !loaded_.repository_paths.insert(path).second)
      return absl::OkStatus();
    v1::File& file = *loaded_.problem.add_files();
    const std::string link = fs::is_symlink(status) ? fs::read_symlink(source, error).string() : "";
    if (!IsUtf8(path + link))
      return RepositoryMistake("path", "the name of `", ToUtf8(path),
                               "` is not UTF-8; list it under `ignore`");
    file.set_path(path);
    file.set_link(link);
    if (link.empty()) {
      file.set_size_bytes(static_cast<int64_t>(fs::file_size(source, error)));
      file.set_executable((status.permissions() & fs::perms::owner_exec) != fs::perms::none);
    }
    return CheckLimits(loaded_.problem.files_size(), bytes_ += file.size_bytes(), path);
  }

  absl::Status Include(const std::string& path) {
    std::error_code error;
    const fs::file_status status = fs::symlink_status(loaded_.snapshot / path, error);
    if (!IsRepositoryPath(path) || !fs::exists(status))
      return RepositoryMistake("include", "there is no `", path, "` among the repository's files");
    if (!fs::is_directory(status)) return Add(path);
    for (const auto& entry : fs::directory_iterator(loaded_.snapshot / path, error)) {
      if (entry.path().filename() != ".git")
        RETURN_IF_ERROR(Include(path / entry.path().filename()));
    }
    return absl::OkStatus();
  }

 private:
  std::vector<fs::path> skipped_;
  ProblemFile& loaded_;
  int64_t bytes_ = 0;
};

// Where both have a file, such as a README, the repository's stands.
absl::Status AddOwnFiles(std::vector<fs::path> skipped, ProblemFile& loaded) {
  v1::Problem& problem = loaded.problem;
  v1::Problem own;
  *own.mutable_ignore() = problem.ignore();
  skipped.push_back(loaded.repository);
  RETURN_IF_ERROR(ListFiles(loaded.folder, skipped, own));
  for (v1::File& file : *own.mutable_files()) {
    const auto names_it = [&](const v1::Stage& stage) { return Mentions(stage, file.path()); };
    if (!loaded.repository_paths.contains(file.path())) {
      file.set_fixed(true);
      *problem.add_files() = std::move(file);
    } else if (IsPrivate(problem, file.path()) || std::ranges::any_of(problem.stages(), names_it) ||
               std::ranges::count(problem.candidate().context(), file.path()) > 0) {
      return RepositoryMistake("path", "both the repository and the problem's folder have `",
                               file.path(), "`; rename the problem's");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ListRepository(const std::vector<fs::path>& skipped, ProblemFile& loaded) {
  v1::Repository& settings = *loaded.problem.mutable_repository();
  const std::string& path = settings.path();
  loaded.snapshot = loaded.repository = RealPath(
      loaded.folder / (path.starts_with("~/") ? Environment("HOME") + path.substr(1) : path));
  if (std::error_code error; !fs::is_directory(loaded.repository, error))
    return RepositoryMistake(
        "path", "there is no folder `", path, "`",
        absl::StrContains(path, ':') ? "; clone the repository, and name the clone" : "");
  const auto paths = settings.commit().empty() ? ListWorkTree(loaded.repository)
                                               : CheckOut(settings.commit(), loaded);
  if (absl::IsInvalidArgument(paths.status()))
    return RepositoryMistake(
        settings.commit().empty() ? "path" : "commit",
        settings.commit().empty() ? "" : "`" + settings.commit() + "` cannot be read: ",
        paths.status().message());
  RETURN_IF_ERROR(paths.status());
  Collector collector(skipped, loaded);
  for (const std::string& each : *paths) RETURN_IF_ERROR(collector.Add(each));
  for (const std::string& each : settings.include()) RETURN_IF_ERROR(collector.Include(each));
  if (loaded.folder != loaded.repository) RETURN_IF_ERROR(AddOwnFiles(skipped, loaded));
  for (v1::File& file : *loaded.problem.mutable_files()) {
    if (std::ranges::count(loaded.problem.candidate().seeds(), file.path()) > 0)
      file.set_fixed(true);
  }
  settings.clear_path();
  settings.clear_commit();
  settings.clear_include();
  return absl::OkStatus();
}

}  // namespace coppice

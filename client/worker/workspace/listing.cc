#include "client/worker/workspace/listing.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/text.h"
#include "client/worker/workspace/git.h"

namespace coppice {
namespace {

std::vector<std::string> NewFilesArguments() {
  std::vector<std::string> arguments = {"ls-files", "-z", "--others", "--exclude-standard"};
  for (const char* pattern :
       {"__pycache__/", "*.py[co]",       ".*_cache/",     "*.egg-info/", ".hypothesis/",
        ".tox/",        ".coverage*",     "node_modules/", ".gradle/",    "*.[oa]",
        "*.class",      "*.gc[dn][ao]",   "*.orig",        "*.rej",       "*~",
        ".*.sw[a-p]",   ".DS_Store",      ".env",          ".env.*",      "!.env.example",
        "!.env.sample", "!.env.template", "nohup.out",     ".aider*",     "coppice-out/"})
    arguments.push_back(absl::StrCat("--exclude=", pattern));
  return arguments;
}

std::vector<std::string> PathsIn(const std::string& listing) {
  return absl::StrSplit(listing, '\0', absl::SkipEmpty());
}

bool IsBuiltProgram(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(fs::symlink_status(path, error)) ||
      absl::StrContains(path.filename().string(), ".so"))
    return false;
  std::string start(4, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == "\177ELF";
}

// A build folder or a virtual environment is known by a file at its top.
void DropBuilds(const fs::path& folder, std::vector<std::string>& new_files) {
  std::vector<std::string> builds;
  for (const fs::path path : new_files) {
    if (path.has_parent_path() &&
        IsOneOf(path.filename().string(),
                {"pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt", "coppice.db"}))
      builds.push_back(path.parent_path().string() + "/");
  }
  std::erase_if(new_files, [&](const std::string& path) {
    return std::ranges::any_of(builds,
                               [&](const std::string& build) { return path.starts_with(build); }) ||
           IsBuiltProgram(folder / path);
  });
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ListUnignored(const fs::path& folder,
                                                       const fs::path& scratch) {
  ASSIGN_OR_RETURN(const TempFolder repository, TempFolder::Create(scratch));
  RETURN_IF_ERROR(PlainGit(repository.path(), {"init", "--quiet", "--template="}).status());
  std::vector<std::string> arguments = NewFilesArguments();
  arguments.insert(arguments.begin(),
                   {"--git-dir", RealPath(repository.path()) / ".git", "--work-tree", "."});
  ASSIGN_OR_RETURN(const std::string listing, PlainGit(folder, arguments));
  std::vector<std::string> paths = PathsIn(listing);
  DropBuilds(folder, paths);
  return paths;
}

absl::StatusOr<std::vector<std::string>> ListWorkTree(const fs::path& folder) {
  std::error_code error;
  std::vector<std::string> paths;
  if (fs::exists(folder / ".git", error)) {
    ASSIGN_OR_RETURN(const std::string tracked, UsersGit(folder, {"ls-files", "-z", "--cached"}));
    ASSIGN_OR_RETURN(const std::string others, UsersGit(folder, NewFilesArguments()));
    paths = PathsIn(others);
    DropBuilds(folder, paths);
    std::ranges::move(PathsIn(tracked), std::back_inserter(paths));
  } else {
    ASSIGN_OR_RETURN(paths, ListUnignored(folder, {}));
  }
  // A file with a merge conflict is listed for each side.
  std::set<std::string> files;
  for (const std::string& path : paths) {
    if (!fs::is_directory(fs::symlink_status(folder / path, error))) {
      files.insert(path);
    } else if (fs::exists(folder / path / ".git", error)) {
      ASSIGN_OR_RETURN(const std::vector<std::string> inner, ListWorkTree(folder / path));
      for (const std::string& each : inner) files.insert(fs::path(path) / each);
    }
  }
  return std::vector(files.begin(), files.end());
}

}  // namespace coppice

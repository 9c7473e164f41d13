#include "client/problem_file/folder.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/errors.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/problem/bundle.h"
#include "base/text.h"
#include "base/units.h"

namespace coppice {
namespace {

template <typename... Parts>
absl::Status Refusal(const Parts&... parts) {
  return Error(
      v1::ERROR_REASON_INVALID_PROBLEM, "ignore: ", parts...,
      ". List what verifiers do not need under `ignore`; give a stage large data through `paths`");
}

bool IsSqlite(const fs::path& path) {
  std::string start(15, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == "SQLite format 3";
}

bool IsDropping(const fs::path& path) {
  static const LazyRE2 kNames = {
      R"(\.(git|hg|svn|idea|vscode|DS_Store|ipynb_checkpoints|\w+_cache|env(\..*)?|.*\.sw[a-p])|__pycache__|__MACOSX|coppice-out|)"
      R"(Thumbs\.db|desktop\.ini|nohup\.out|.*~|\._.*|\.#.*|#.*#)"};
  std::error_code error;
  const auto exists = [&](const fs::path& other) { return fs::exists(other, error); };
  // A database, and what lies beside it, is known by its lock file.
  static const LazyRE2 kBesideDatabase = {R"((.*?)(?:-wal|-shm|-journal|\.lock|\.work)?)"};
  std::string database;
  RE2::FullMatch(path.string(), *kBesideDatabase, &database);
  return RE2::FullMatch(path.filename().string(), *kNames) || exists(path / "pyvenv.cfg") ||
         exists(path / "conda-meta") || exists(path / "coppice.db") ||
         (exists(database + ".lock") && IsSqlite(database)) ||
         fs::equivalent(path, "/dev/stdout", error) || fs::equivalent(path, "/dev/stderr", error);
}

class Lister {
 public:
  Lister(const std::vector<fs::path>& skipped, v1::Problem& problem)
      : skipped_(skipped), problem_(problem) {}

  absl::Status List(const fs::path& folder, const std::string& prefix) {
    above_.push_back(RealPath(folder));
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      RETURN_IF_ERROR(Add(*entry, prefix + entry->path().filename().string()));
    }
    above_.pop_back();
    return error ? Refusal(folder.string(), " cannot be read: ", error.message())
                 : absl::OkStatus();
  }

 private:
  bool IsLeftOut(const fs::path& path, const std::string& name) const {
    const fs::path real = RealPath(path);
    return std::ranges::find(skipped_, real) != skipped_.end() ||
           std::ranges::find(above_, real) != above_.end() || IsDropping(path) ||
           IsIgnored(problem_, name);
  }

  absl::Status Add(const fs::directory_entry& entry, const std::string& name) {
    if (IsLeftOut(entry, name)) return absl::OkStatus();
    std::error_code error;
    if (entry.is_directory(error)) return List(entry, name + "/");
    if (!entry.is_regular_file(error)) return absl::OkStatus();
    if (!IsUtf8(name)) return Refusal("the name of `", ToUtf8(name), "` is not UTF-8");
    v1::File& file = *problem_.add_files();
    file.set_path(name);
    file.set_size_bytes(static_cast<int64_t>(entry.file_size(error)));
    file.set_executable((entry.status(error).permissions() & fs::perms::owner_exec) !=
                        fs::perms::none);
    bytes_ += file.size_bytes();
    return CheckLimits(problem_.files_size(), bytes_, name);
  }

  const std::vector<fs::path>& skipped_;
  v1::Problem& problem_;
  // A link back to one of these would be a loop.
  std::vector<fs::path> above_;
  int64_t bytes_ = 0;
};

}  // namespace

absl::Status ListFiles(const fs::path& folder, const std::vector<fs::path>& skipped,
                       v1::Problem& problem) {
  return Lister(skipped, problem).List(folder, "");
}

absl::Status CheckLimits(int64_t files, int64_t bytes, const std::string& last_path) {
  if (files > kMaxBundleFiles)
    return Refusal("with `", last_path, "`, the problem's folder has more than the limit of ",
                   kMaxBundleFiles, " files");
  if (bytes > kMaxBundleBytes)
    return Refusal("with `", last_path, "`, the problem's folder is above the limit of ",
                   FormatSize(kMaxBundleBytes));
  return absl::OkStatus();
}

}  // namespace coppice

#include "client/worker/sandbox/host_view.h"

#include <glob.h>
#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/limits.h"
#include "base/text.h"
#include "client/worker/sandbox/process.h"

namespace coppice {
namespace {

// Not all of /etc, which holds passwords and keys.
constexpr char kSystem[] =
    "/{usr,bin,sbin,lib,lib32,lib64,nix/store,sys/devices/system/cpu,etc/"
    "{alternatives,ld.so.cache,localtime,passwd,group,"
    "hosts,os-release,fonts,matplotlibrc,ssl/certs,ssl/openssl.cnf,java*,python3*,R,texmf}}";

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

fs::path Home() { return RealPath(Environment("HOME").empty() ? "/root" : Environment("HOME")); }

// A folder that a tool owns, with nothing of the user's in it.
bool IsInstallation(const fs::path& root) {
  return Exists(root / "conda-meta") || Exists(root / "go.env") ||
         (Exists(root / "shims") && Exists(root / "versions")) ||
         (Exists(root / "release") && Exists(root / "bin/java"));
}

bool IsToolchainVariable(const std::string& name) {
  static const LazyRE2 kNames = {
      "LANG|LANGUAGE|LC_[A-Z]+|TZ|LD_LIBRARY_PATH|VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|"
      "RUSTUP_(HOME|TOOLCHAIN)|"
      "JAVA_HOME|GOROOT|CUDA_HOME|OPENBLAS_[A-Z0-9_]+|(OMP|MKL)_NUM_THREADS"};
  return RE2::FullMatch(name, *kNames);
}

}  // namespace

HostView HostView::OfThisMachine() {
  HostView view;
  glob_t system{};
  glob(kSystem, GLOB_BRACE, nullptr, &system);
  view.paths.insert(system.gl_pathv, system.gl_pathv + system.gl_pathc);
  globfree(&system);

  for (const std::string& variable : OwnEnvironment()) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(variable, absl::MaxSplits('=', 1));
    if (IsToolchainVariable(parts.first)) view.variables.insert(parts);
  }
  view.variables.emplace("LANG", "C.UTF-8");

  const std::vector<std::string> folders =
      absl::StrSplit(Environment("PATH"), ':', absl::SkipEmpty());
  std::vector<std::string> path;
  for (const std::string& folder : folders) {
    if (!absl::StartsWith(folder, "/") || !Exists(folder)) continue;
    path.push_back(folder);
    view.AddToolchain((fs::path(folder) / "x").lexically_normal().parent_path());
  }
  view.variables["PATH"] = absl::StrJoin(path, ":");
  view.AddProgram(FindProgram("python3"));

  // These tools look in the home folder, which in a sandbox is another one.
  if (const fs::path rustup =
          view.variables.emplace("RUSTUP_HOME", Home() / ".rustup").first->second;
      Exists(rustup))
    view.paths.insert(rustup);
  if (Exists(Home() / ".local/lib")) {
    view.paths.insert(Home() / ".local/lib");
    view.variables["PYTHONUSERBASE"] = Home() / ".local";
  }
  return view;
}

void HostView::AddToolchain(const fs::path& programs) {
  if (IsWithin(programs, "/usr") || IsWithin(Home(), RealPath(programs)) ||
      IsWithin("/tmp", programs) || !paths.insert(programs).second)
    return;
  const fs::path root = programs.parent_path();
  // These hold the user's own data beside their `bin`.
  if (IsWithin(Home(), RealPath(root)) || RealPath(root) == Home() / ".local" ||
      !IsOneOf(programs.filename().string(), {"bin", "shims"}))
    return;
  if (IsInstallation(root)) {
    paths.insert(root);
    return;
  }
  for (const char* part : {"lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"}) {
    if (Exists(root / part)) paths.insert(root / part);
  }
  // A venv leans on the Python that made it.
  static const LazyRE2 kBase = {R"((?m)^home *= *(/.*?)\s*$)"};
  std::string base;
  if (RE2::PartialMatch(ReadFile(root / "pyvenv.cfg", kMiB).value_or(""), *kBase, &base) &&
      Exists(base))
    AddToolchain(base);
}

void HostView::AddProgram(const fs::path& program) {
  std::error_code error;
  fs::path step = program;
  for (int links = 0; links < 10 && !error && Exists(step); ++links) {
    AddToolchain(step.parent_path());
    step = (step.parent_path() / fs::read_symlink(step, error)).lexically_normal();
  }
}

}  // namespace coppice

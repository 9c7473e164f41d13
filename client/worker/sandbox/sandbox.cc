#include "client/worker/sandbox/sandbox.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/times.h"
#include "client/worker/sandbox/cures.h"
#include "client/worker/sandbox/keeper.h"

namespace coppice {
namespace {

void Append(std::vector<std::string>& words, std::initializer_list<std::string> more) {
  words.insert(words.end(), more);
}

std::vector<std::string> GpuDevices(const Job& job) {
  std::vector<std::string> devices;
  if (!job.gpus) return devices;
  std::error_code error;
  for (const auto& device : fs::directory_iterator("/dev", error)) {
    if (absl::StartsWith(device.path().filename().string(), "nvidia"))
      devices.push_back(device.path());
  }
  return devices;
}

// In order of path, so that a toolchain inside a hidden folder is mounted over its cover.
std::map<fs::path, bool> Visibility(const HostView& view, const std::vector<fs::path>& secrets) {
  std::map<fs::path, bool> shown;
  std::error_code error;
  for (const fs::path& path : view.paths) shown[path] = true;
  for (const fs::path& hidden : secrets) {
    for (const fs::path& path : view.paths) {
      const fs::path real = RealPath(path);
      if (IsWithin(hidden, real) && fs::exists(hidden, error))
        shown[hidden == real ? path : path / hidden.lexically_relative(real)] = false;
    }
  }
  return shown;
}

}  // namespace

absl::StatusOr<Job> Job::For(const v1::Stage& stage) {
  Job job = {.limits = {FromProto(stage.timeout()), stage.memory_bytes(), stage.processes(),
                        stage.max_output_bytes()},
             .network = stage.network(),
             .gpus = stage.gpus() > 0,
             .paths = {stage.paths().begin(), stage.paths().end()},
             .workdir = stage.workdir()};
  for (const std::string& entry : stage.env()) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(entry, absl::MaxSplits('=', 1));
    const char* value =
        absl::StrContains(entry, '=') ? parts.second.c_str() : std::getenv(entry.c_str());
    if (value == nullptr)
      return absl::FailedPreconditionError("it asks for the variable " + entry +
                                           ", which is not set");
    job.variables[parts.first] = value;
  }
  return job;
}

absl::StatusOr<Sandbox> Sandbox::Create(Options options) {
  options.hidden.push_back(options.scratch);
  Sandbox sandbox(std::move(options));
  if (sandbox.options_.kind == Kind::kNone) return sandbox;
  sandbox.bubblewrap_ = FindProgram("bwrap");
  if (sandbox.mounts() && sandbox.bubblewrap_.empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "no sandbox: bwrap is not on the PATH. Install bubblewrap. ", OtherSandboxes(false)));
  }
  ASSIGN_OR_RETURN(const Cell cell, sandbox.NewCell());
  const auto trial = sandbox.Run(
      cell, {.argv = {"/bin/sh", "-c", ":"}, .limits = {.time = absl::Seconds(30)}}, {});
  if (trial.ok() && trial->Succeeded()) return sandbox;
  return absl::FailedPreconditionError(absl::StrCat(
      "no sandbox can start here (", trial.ok() ? trial->DescribeExit() : MessageOf(trial.status()),
      "). ", sandbox.mounts() ? CureForNamespaces() + ". " : "",
      OtherSandboxes(!sandbox.mounts())));
}

absl::StatusOr<Cell> Sandbox::NewCell(bool own) const {
  return Cell::Create(options_.scratch, mounts() && !own);
}

std::string Sandbox::Inside(const Cell& cell, const fs::path& path) const {
  if (!mounts()) return path;
  return (path == cell.tmp() ? "/" : "/coppice") / path.lexically_relative(cell.root());
}

absl::StatusOr<ProcessOutcome> Sandbox::Run(const Cell& cell, const Job& job,
                                            const std::stop_token& stop) const {
  return Supervise(Prepare(cell, job), stop);
}

absl::StatusOr<std::unique_ptr<Resident>> Sandbox::Lodge(const Cell& cell, const Job& job) const {
  Launch launch = Prepare(cell, job);
  if (mounts()) launch.secret_input.append("--as-pid-1").push_back('\0');
  return Resident::Start(std::move(launch));
}

Launch Sandbox::Prepare(const Cell& cell, const Job& job) const {
  Launch launch = {.directory = cell.work(),
                   .scratch = cell.root(),
                   .cores = job.cores,
                   .limits = job.limits,
                   .printed_bytes_kept = job.printed_bytes_kept};
  if (options_.kind == Kind::kNone) {
    launch.argv = UnderKeeper(job.argv);
    for (const auto& [name, value] : Variables(cell, job))
      launch.environment.push_back(absl::StrCat(name, "=", value));
    return launch;
  }
  if (options_.kind == Kind::kLandlock) {
    launch.argv = UnderKeeper({kConfineWord});
    launch.argv.insert(launch.argv.end(), job.argv.begin(), job.argv.end());
    launch.environment = {"LD_LIBRARY_PATH=" + Environment("LD_LIBRARY_PATH")};
    launch.directory = "/";
    launch.secret_input = ConfinementFor(cell, job).Serialize();
    return launch;
  }
  // Bubblewrap itself gets no variable: one such as LD_PRELOAD would act outside the sandbox.
  launch.argv = {bubblewrap_, "--args", absl::StrCat(kSecretFd), "--"};
  launch.argv.insert(launch.argv.end(), job.argv.begin(), job.argv.end());
  for (const std::string& word : BubblewrapOptions(cell, job))
    launch.secret_input.append(word).push_back('\0');
  launch.helpers = 1;
  return launch;
}

std::vector<std::string> Sandbox::BubblewrapOptions(const Cell& cell, const Job& job) const {
  std::vector<std::string> words = {
      "--unshare-all", "--die-with-parent", "--new-session",        "--cap-drop",
      "ALL",           "--json-status-fd",  absl::StrCat(kStatusFd)};
  if (job.network) Append(words, {"--share-net"});
  Append(words, {"--proc", "/proc", "--dev", "/dev", "--bind", cell.tmp(), "/tmp", "--bind",
                 cell.tmp(), "/dev/shm"});
  for (const std::string& device : GpuDevices(job)) Append(words, {"--dev-bind", device, device});
  MountHost(cell, job, words);
  // Each is a mount of its own, so that it cannot be swapped for a link before we read from it.
  for (const fs::path& part : {cell.work(), cell.io()})
    Append(words, {"--bind", part, Inside(cell, part)});
  const fs::path workdir = job.workdir.empty() ? fs::path(Inside(cell, cell.work())) : job.workdir;
  for (const LocalFile& file : cell.shared())
    Append(words, {"--ro-bind", file.source, workdir / file.path});
  // These two live in memory, where nothing would count what is written.
  Append(words, {"--remount-ro", "/dev", "--remount-ro", "/", "--chdir", workdir});
  for (const auto& [name, value] : Variables(cell, job)) Append(words, {"--setenv", name, value});
  return words;
}

Confinement Sandbox::ConfinementFor(const Cell& cell, const Job& job) const {
  Confinement confinement = {
      .writable = GpuDevices(job), .network = job.network, .directory = cell.work()};
  // Not the cell's root, so that none of these can be swapped for a link before we read from it.
  Append(confinement.writable, {cell.work(), cell.io(), cell.tmp()});
  for (const fs::path& path : ViewFor(job).paths) confinement.Show(RealPath(path), options_.hidden);
  for (const auto& [name, value] : Variables(cell, job))
    confinement.environment.push_back(absl::StrCat(name, "=", value));
  return confinement;
}

HostView Sandbox::ViewFor(const Job& job) const {
  HostView view = host_;
  if (const fs::path program = job.argv[0]; !program.has_parent_path()) {
    view.AddProgram(FindProgram(program));
  } else if (program.is_absolute() && options_.trust_program_paths) {
    view.AddProgram(program);
  }
  for (const fs::path& path : job.paths) {
    // A virtual environment leans on the Python that made it.
    if (std::error_code error; fs::exists(path / "pyvenv.cfg", error))
      view.AddToolchain(path / "bin");
    view.paths.insert(path);
  }
  if (job.gpus) view.paths.insert("/sys");
  std::error_code error;
  for (const char* file : {"/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/services"}) {
    if (job.network && fs::exists(file, error)) view.paths.insert(file);
  }
  return view;
}

void Sandbox::MountHost(const Cell& cell, const Job& job, std::vector<std::string>& words) const {
  std::map<fs::path, bool> shown = Visibility(ViewFor(job), options_.hidden);
  // It covers the host's folder of that name, and a toolchain within that is mounted over it in
  // turn.
  if (!job.workdir.empty()) shown[job.workdir] = false;
  std::vector<std::pair<fs::path, bool>> above;
  for (const auto& [path, visible] : shown) {
    while (!above.empty() && !IsWithin(path, above.back().first)) above.pop_back();
    if (path == job.workdir) {
      above.emplace_back(path, false);
      Append(words, {"--bind", cell.work(), path});
      continue;
    }
    // An earlier command may have left a link where the mount would go.
    if (!job.workdir.empty() && IsWithin(path, job.workdir)) {
      const fs::path place = cell.work() / path.lexically_relative(job.workdir);
      if (RealPath(place) != place) continue;
    }
    if (visible == (!above.empty() && above.back().second)) continue;
    above.emplace_back(path, visible);
    if (std::error_code error; !visible && fs::is_directory(path, error)) {
      Append(words, {"--tmpfs", path});
    } else {
      Append(words, {"--ro-bind", visible ? path : "/dev/null", path});
    }
  }
}

std::map<std::string, std::string> Sandbox::Variables(const Cell& cell, const Job& job) const {
  std::map<std::string, std::string> variables = job.variables;
  variables.emplace("HOME", Inside(cell, cell.tmp()));
  variables.emplace("TMPDIR", Inside(cell, cell.tmp()));
  variables.insert(host_.variables.begin(), host_.variables.end());
  return variables;
}

}  // namespace coppice

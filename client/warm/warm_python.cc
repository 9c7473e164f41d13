#include "client/warm/warm_python.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/problem/command.h"
#include "base/text.h"
#include "nlohmann/json.hpp"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

constexpr char kForkServer[] =
#include "fork_server.py.inc"
    ;
constexpr char kPrefault[] =
#include "coppice_prefault.py.inc"
    ;
constexpr char kPreload[] =
#include "coppice_preload.py.inc"
    ;

// So many are kept for each task that has run at once.
constexpr size_t kIdleForEachSlot = 4;

// Equal where one process can serve both tasks.
std::string KeyOf(const v1::Verification& task, const std::vector<LocalFile>& files,
                  const Job& job) {
  std::string key =
      absl::StrCat(ToJsonText(task.stage()), task.kind(), job.variables.at("CUDA_VISIBLE_DEVICES"));
  for (const LocalFile& file : files)
    absl::StrAppend(&key, "\n", file.path, "\n", file.source.string());
  return HashOf(key);
}

absl::Status Require(const absl::StatusOr<ProcessOutcome>& outcome, const v1::Stage& stage) {
  if (absl::IsCancelled(outcome.status()) || (outcome.ok() && outcome->Succeeded()))
    return outcome.status();
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot start `", stage.python().interpreter(), "` for `", stage.python().function(), "`: ",
      outcome.ok() ? "its imports alone pass a limit of the stage" : outcome.status().message()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<WarmPython>> WarmPython::Start(const Sandbox& sandbox,
                                                              const v1::Verification& task,
                                                              const std::vector<LocalFile>& files,
                                                              Job job, bool preload,
                                                              const std::stop_token& stop) {
  const v1::PythonFunction& settings = task.stage().python();
  // A patch may change a large file, which a mount would not let it.
  ASSIGN_OR_RETURN(Cell cell, sandbox.NewCell(task.kind() == v1::CANDIDATE_KIND_PATCH));
  std::unique_ptr<WarmPython> python(new WarmPython(std::move(cell)));
  python->returned_inside_ = sandbox.Inside(python->cell_, python->returned());
  python->cell_.Share(files);
  job.argv = {settings.interpreter(), "-c", kForkServer, kPreload, kPrefault};
  job.limits.time = std::max(job.limits.time, absl::Minutes(5));
  ASSIGN_OR_RETURN(python->process_, sandbox.Lodge(python->cell_, job));
  RETURN_IF_ERROR(Require(python->process_->Run("{}", job.limits, stop), task.stage()));
  python->cell_.Fix();

  Json names = {FileOf(settings)};
  for (const std::string& name : settings.preload()) names.push_back(name);
  RETURN_IF_ERROR(python->cell_.Add(files));
  const Json imports = {{"file", FileOf(settings)},
                        {"preload", preload ? names : Json::array()},
                        {"scratch", sandbox.Inside(python->cell_, python->cell_.io())}};
  const auto loaded = python->process_->Run(Dump(imports), job.limits, stop);
  RETURN_IF_ERROR(Require(loaded, task.stage()));
  python->clash_ = loaded->out;
  if (!python->Reset()) return absl::AbortedError("the imports changed the working directory");
  return python;
}

absl::StatusOr<ProcessOutcome> WarmPython::Call(const v1::Verification& task,
                                                const std::string& path, const Job& job,
                                                const std::stop_token& stop) {
  const v1::PythonFunction& settings = task.stage().python();
  Json request = {{"function", settings.function()},     {"path", path},
                  {"returned", returned_inside_},        {"arguments", Json::object()},
                  {"metric", task.objective().metric()}, {"cores", job.cores}};
  for (const auto& [name, value] : settings.arguments()) request["arguments"][name] = value;
  for (const char* name : {"COPPICE_SEED", "COPPICE_RESULT", "COPPICE_ARTIFACTS"})
    request["variables"][name] = job.variables.at(name);
  RETURN_IF_ERROR(cell_.Blank(returned()));
  // These are written past the cell.
  const bool uncounted = task.kind() == v1::CANDIDATE_KIND_PATCH || task.stage().has_produce() ||
                         !task.artifacts().empty();
  return process_->Run(Dump(request), job.limits, stop, uncounted ? std::nullopt : cell_.bytes());
}

bool WarmPython::HasReturned() const {
  std::error_code error;
  return fs::file_size(returned(), error) > 0 && !error;
}

absl::StatusOr<WarmPool::Loan> WarmPool::Borrow(const Sandbox& sandbox,
                                                const v1::Verification& task,
                                                const LocalBundle& bundle, const Job& job,
                                                const std::stop_token& stop) {
  std::vector<LocalFile> files = bundle.files;
  files.insert(files.end(), bundle.private_files.begin(), bundle.private_files.end());
  const std::string key = KeyOf(task, files, job);
  std::unique_ptr<WarmPython> python = TakeIdle(key);
  if (python == nullptr) {
    ASSIGN_OR_RETURN(python, WarmPython::Start(sandbox, task, files, job, /*preload=*/true, stop));
  }
  const std::string clash = python->clash();
  if (!clash.empty()) {
    ASSIGN_OR_RETURN(python, WarmPython::Start(sandbox, task, files, job, /*preload=*/false, stop));
  }
  const std::lock_guard lock(mutex_);
  if (!clash.empty() && clashes_told_.insert(clash).second)
    spdlog::info(
        "the problem has its own `{}`, which a library imports too, so each candidate imports its "
        "libraries anew",
        Printable(clash));
  most_lent_ = std::max(most_lent_, ++lent_);
  return Loan(python.release(), [this, key](WarmPython* used) {
    Return({key, std::unique_ptr<WarmPython>(used)});
  });
}

std::unique_ptr<WarmPython> WarmPool::TakeIdle(const std::string& key) {
  const std::lock_guard lock(mutex_);
  // The one that has been idle for longest has its next fork ready.
  const auto found = std::ranges::find(idle_.rbegin(), idle_.rend(), key, &Idle::key);
  if (found == idle_.rend()) return nullptr;
  std::unique_ptr<WarmPython> python = std::move(found->python);
  idle_.erase(std::next(found).base());
  return python;
}

void WarmPool::Return(Idle idle) {
  const bool fit = idle.python->Reset();
  const std::lock_guard lock(mutex_);
  --lent_;
  if (fit) idle_.push_front(std::move(idle));
  if (idle_.size() > kIdleForEachSlot * most_lent_) idle_.pop_back();
}

}  // namespace coppice

#include <spdlog/spdlog.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/times.h"
#include "base/units.h"
#include "base/wire/addresses.h"
#include "client/cli/commands.h"
#include "client/cli/offer_flags.h"
#include "client/cli/server_flags.h"
#include "client/cli/service_log.h"
#include "client/cli/signals.h"
#include "client/fleet/pacer.h"
#include "client/fleet/slurm.h"
#include "coppice/search_client.h"

namespace coppice {
namespace {

constexpr int64_t kUsualMaxWorkers = 10;
// Slurm's usual limit on an array.
constexpr int64_t kLargestArray = 1000;

class Fleet : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Choice("SCHEDULER", scheduler_, {"slurm"}, "Required");
    offer_.Declare(flags);
    flags.Number("--max-workers", max_workers_, 1, 100'000, "Jobs at once. Default: 10");
    flags.Text("--time", "TIME", time_, "Each job's time limit. Default: 4h");
    flags.Span("--drain", job_.drain,
               "A worker takes no task in this last part of that. Default: 10m, or a quarter");
    flags.Span("--idle-exit", idle_exit_,
               "A worker ends after this long with no task. Default: 2m");
    flags.Repeated("--sbatch", "FLAG", job_.flags, "One for sbatch, as --sbatch=--gpus=1");
    flags.Repeated("--worker-flag", "FLAG", worker_flags_,
                   "One for the workers, as --worker-flag=--sandbox=landlock");
    flags.Text("--logs", "DIR", logs_, "For the jobs' output. Default: coppice-logs");
    flags.Span("--every", every_, "How often it looks at the queues. Default: 30s");
    flags.Switch("--once", once_, "Look once, and end");
    flags.Switch("--print", print_, "Print the batch script, and submit nothing");
    server_.Declare(flags);
    log_.Declare(flags);
  }

  absl::StatusOr<int> Run() override {
    if (scheduler_.empty()) return absl::InvalidArgumentError("name the scheduler: slurm");
    offer_.only_labelled = !offer_.labels.empty();
    ASSIGN_OR_RETURN(*request_.mutable_offer(), offer_.Offer());
    RETURN_IF_ERROR(CompleteJob());
    const Slurm slurm(job_);
    if (print_) {
      Print(slurm.Script());
      return kSuccess;
    }
    StopSignals signals;
    log_.Start();
    ASSIGN_OR_RETURN(const Channel channel, server_.Dial());
    if (IsLocal(channel.address))
      spdlog::warn("only jobs on this machine can reach {}", channel.address);
    RETURN_IF_ERROR(Follow(SearchClient(channel), slurm, signals));
    return kSuccess;
  }

 private:
  absl::Status CompleteJob() {
    job_.time = ParseDuration(time_).value_or(absl::ZeroDuration());
    // A bare number would be seconds here, and minutes to Slurm.
    if (job_.time <= absl::ZeroDuration() || absl::ascii_isdigit(time_.back()))
      return absl::InvalidArgumentError("--time needs a unit, as in `30m` or `4h`");
    for (const std::string& flag : job_.flags) {
      if (!flag.starts_with('-'))
        return absl::InvalidArgumentError("--sbatch takes a whole flag, as --sbatch=--gpus=1");
    }
    if (job_.drain == absl::ZeroDuration()) job_.drain = std::min(absl::Minutes(10), job_.time / 4);
    if (job_.drain >= job_.time || job_.drain > absl::Seconds(65'535))
      return absl::InvalidArgumentError("--drain must be shorter than --time, and than 18 hours");
    job_.worker = {RealPath("/proc/self/exe"), "worker", "--preemptible",
                   absl::StrCat("--idle-exit=", absl::ToDoubleSeconds(idle_exit_))};
    for (const auto& words : {server_.Words(), offer_.Words(), worker_flags_})
      job_.worker.insert(job_.worker.end(), words.begin(), words.end());
    job_.cores = offer_.role == "verify" ? offer_.slots.value_or(1) : 1;
    job_.logs = fs::absolute(logs_);
    const std::string kind = absl::StrCat(server_.address(), absl::StrJoin(offer_.Words(), " "),
                                          absl::StrJoin(job_.flags, " "));
    job_.name = absl::StrCat("coppice-", offer_.role, "-", HashOf(kind).substr(0, 8));
    return absl::OkStatus();
  }

  absl::Status Follow(const SearchClient& daemon, const Slurm& slurm, StopSignals& signals) const {
    Pacer pacer({offer_.slots.value_or(1), max_workers_.value_or(kUsualMaxWorkers),
                 once_ ? absl::ZeroDuration() : idle_exit_});
    absl::Status status = Step(daemon, slurm, pacer);
    if (!status.ok() || once_) return status;
    spdlog::info("following the work with jobs named {}", job_.name);
    while (signals.Wait(every_) == 0) {
      const absl::Status before = std::exchange(status, Step(daemon, slurm, pacer));
      if (!status.ok() && !absl::IsUnavailable(status)) return status;
      if (!status.ok() && status != before) spdlog::warn("{}", MessageOf(status));
    }
    ASSIGN_OR_RETURN(const Slurm::Jobs jobs, slurm.List());
    spdlog::info("cancelling {} pending; {} running end once idle", jobs.pending.size(),
                 jobs.running);
    return slurm.Cancel(jobs.pending);
  }

  absl::Status Step(const SearchClient& daemon, const Slurm& slurm, Pacer& pacer) const {
    ASSIGN_OR_RETURN(const Slurm::Jobs jobs, slurm.List());
    ASSIGN_OR_RETURN(const v1::GetDemandResponse demand, daemon.Send(request_));
    const int stillborn = pacer.stillborn();
    const int64_t change = std::min(
        pacer.Step(demand, {std::ssize(jobs.pending), jobs.running}, Now()), kLargestArray);
    if (pacer.stillborn() > stillborn)
      spdlog::warn("the last jobs ended before a worker attached, so the next wait; see {}",
                   job_.logs.string());
    if (change < 0) {
      spdlog::info("cancelling {} pending", -change);
      return slurm.Cancel(std::span(jobs.pending).last(-change));
    }
    if (change == 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::string id, slurm.Submit(change));
    spdlog::info("submitted {} as job {}, for {} waiting tasks", change, id, demand.waiting());
    return absl::OkStatus();
  }

  ServerFlags server_;
  OfferFlags offer_;
  ServiceLog log_;
  Slurm::Settings job_;
  std::string time_ = "4h";
  v1::GetDemandRequest request_;
  std::string scheduler_;
  std::string logs_ = "coppice-logs";
  std::vector<std::string> worker_flags_;
  std::optional<int64_t> max_workers_;
  absl::Duration idle_exit_ = absl::Minutes(2);
  absl::Duration every_ = absl::Seconds(30);
  bool once_ = false;
  bool print_ = false;
};

}  // namespace

CommandEntry FleetCommand() {
  return {"fleet", "Keep as many workers on a Slurm cluster as there is work for",
          "coppice fleet slurm --server login1:7411 --role verify --slots 8 --max-workers 20",
          std::make_unique<Fleet>()};
}

}  // namespace coppice

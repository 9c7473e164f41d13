#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/errors.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/offer_flags.h"
#include "client/cli/problem_flags.h"
#include "client/cli/server_flags.h"
#include "client/cli/service_log.h"
#include "client/cli/signals.h"
#include "client/worker/worker.h"

namespace coppice {
namespace {

class WorkerHost : public Command {
 public:
  void Declare(Flags& flags) override {
    server_.Declare(flags);
    offer_.Declare(flags);
    flags.Switch("--only-labelled", offer_.only_labelled,
                 "Take only stages that ask for a label, to keep a scarce machine for them");
    flags.Text("--api-base", "URL", options_.endpoint.api_base,
               "The endpoint of every model. Default: $OPENAI_BASE_URL, or its provider's");
    flags.Text(
        "--name", "NAME", options_.name,
        "A worker restarted under its name frees its old tasks at once. Default: a new name");
    flags.Span("--lease-ttl", options_.lease_ttl,
               "Its tasks go to others after this long in silence. Default: 30s");
    flags.Span("--idle-exit", idle_exit_, "End after this long with no task. Default: never");
    flags.Switch(
        "--preemptible", options_.preemptible,
        "On SIGTERM, give back all but the model calls in flight. SIGUSR1 finishes them all");
    flags.Text(
        "--state", "DIR", state_,
        "For cached files, scratch space and undelivered results. Default: ~/.local/state/coppice");
    sandbox_.Declare(flags);
    log_.Declare(flags);
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(options_.offer, offer_.Offer());
    options_.slots = static_cast<int>(offer_.slots.value_or(1));
    options_.state_folder = state_.empty() ? DefaultStateFolder() : fs::path(state_);
    options_.sandbox = {.kind = sandbox_.kind(),
                        .hidden = server_.SecretFiles(),
                        .trust_program_paths = std::ranges::count(offer_.allowed, "paths") > 0};
    StopSignals signals(SIGUSR1);
    log_.Start();
    ASSIGN_OR_RETURN(const Channel channel, server_.Dial());
    ASSIGN_OR_RETURN(const auto worker, LocalWorker::Start(channel, options_));
    Attend(*worker, signals);
    RETURN_IF_ERROR(worker->failure());
    if (!worker->HasAttached() && worker->IdleFor() >= idle_exit_)
      return absl::UnavailableError("the daemon at " + channel.address + " was never reached");
    return kSuccess;
  }

 private:
  void Attend(LocalWorker& worker, StopSignals& signals) const {
    bool draining = false;
    for (bool told_to_stop = false; !worker.AwaitEnd(absl::ZeroDuration());) {
      const int signal = signals.Wait(absl::Milliseconds(draining ? 20 : 500));
      if (signal == 0) {
        if (draining || worker.IdleFor() < idle_exit_) continue;
        spdlog::info("ending, after {} with no task", FormatSpan(idle_exit_));
      } else if (signal == SIGUSR1) {
        spdlog::info("finishing the tasks in hand");
      } else if (std::exchange(told_to_stop, true)) {
        return;
      } else if (signal == SIGTERM && options_.preemptible) {
        spdlog::info("pre-empted: giving back all but the model calls in flight");
        worker.Preempt();
      } else {
        spdlog::info("finishing the tasks in hand; a second signal gives them back");
      }
      draining = true;
      worker.Drain();
    }
  }

  LocalWorker::Options options_;
  ServerFlags server_;
  OfferFlags offer_;
  SandboxFlag sandbox_;
  ServiceLog log_;
  std::string state_;
  absl::Duration idle_exit_ = absl::InfiniteDuration();
};

}  // namespace

CommandEntry WorkerCommand() {
  return {"worker", "Generate, verify or judge candidates for a daemon",
          "coppice worker --server 127.0.0.1:7411 --role verify --slots 4",
          std::make_unique<WorkerHost>()};
}

}  // namespace coppice

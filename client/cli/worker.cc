#include <spdlog/spdlog.h>

#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/problem/needs.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/problem_flags.h"
#include "client/cli/service_log.h"
#include "client/cli/signals.h"
#include "client/cli/target.h"
#include "client/worker/worker.h"

namespace coppice {
namespace {

class WorkerHost : public Command {
 public:
  void Declare(Flags& flags) override {
    DeclareServer(flags, server_);
    flags.Choice("--role", role_, {"generate", "verify", "judge"}, "Required");
    flags.Number("--slots", slots_, 1, 4096, "Tasks at once. Default: 1");
    flags.Text("--api-base", "URL", options_.endpoint.api_base,
               "The models' endpoint. Default: $OPENAI_BASE_URL, or OpenAI's");
    flags.List("--allow", "WORD,...", allowed_,
               "What problems may have here: " + absl::StrJoin(kPermissions, ", "));
    flags.List("--label", "WORD,...", options_.labels, "Labels that stages can ask for");
    flags.List("--problem", "NAME,...", options_.problems, "Work on these problems only");
    flags.Text(
        "--name", "NAME", options_.name,
        "A worker restarted under its name frees its old tasks at once. Default: a new name");
    flags.Text("--lease-ttl", "TIME", ttl_,
               "Its tasks go to others after this long in silence. Default: 30s");
    flags.Text(
        "--state", "DIR", state_,
        "For cached files, scratch space and undelivered results. Default: ~/.local/state/coppice");
    sandbox_.Declare(flags);
    log_.Declare(flags);
  }

  absl::StatusOr<int> Run() override {
    RETURN_IF_ERROR(CompleteOptions());
    StopSignals signals;
    log_.Start();
    ASSIGN_OR_RETURN(const auto worker,
                     LocalWorker::Start(Channel::Dial(ServerAddress(server_)), options_));
    for (bool draining = false; !worker->AwaitEnd(absl::ZeroDuration());) {
      if (signals.Wait(absl::Milliseconds(draining ? 20 : 500)) == 0) continue;
      if (std::exchange(draining, true)) break;
      spdlog::info("finishing the tasks in hand; a second signal gives them back");
      worker->Drain();
    }
    RETURN_IF_ERROR(worker->failure());
    return kSuccess;
  }

 private:
  absl::Status CompleteOptions() {
    if (role_.empty())
      return absl::InvalidArgumentError("--role is required: generate, verify or judge");
    const auto ttl = ParseDuration(ttl_);
    if (!ttl)
      return absl::InvalidArgumentError("--lease-ttl: `" + ttl_ + "` is not a time such as `30s`");
    for (const std::string& word : allowed_) {
      if (std::ranges::find(kPermissions, word) == kPermissions.end()) {
        return absl::InvalidArgumentError("--allow: `" + word + "` is not one of " +
                                          absl::StrJoin(kPermissions, ", "));
      }
      options_.labels.push_back(PermissionLabel(word));
    }
    options_.role = role_ == "generate" ? v1::ROLE_GENERATE
                    : role_ == "judge"  ? v1::ROLE_JUDGE
                                        : v1::ROLE_VERIFY;
    options_.slots = static_cast<int>(slots_.value_or(1));
    options_.lease_ttl = *ttl;
    options_.state_folder = state_.empty() ? DefaultStateFolder() : fs::path(state_);
    options_.sandbox = {
        .kind = sandbox_.kind(),
        .trust_program_paths = std::ranges::find(allowed_, "paths") != allowed_.end()};
    return absl::OkStatus();
  }

  LocalWorker::Options options_;
  SandboxFlag sandbox_;
  ServiceLog log_;
  std::string server_;
  std::string role_;
  std::string state_;
  std::string ttl_ = "30s";
  std::optional<int64_t> slots_;
  std::vector<std::string> allowed_;
};

}  // namespace

CommandEntry WorkerCommand() {
  return {"worker", "Generate, verify or judge candidates for a daemon",
          "coppice worker --server 127.0.0.1:7411 --role verify --slots 4",
          std::make_unique<WorkerHost>()};
}

}  // namespace coppice

#include <spdlog/spdlog.h>

#include "base/errors.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/side_work.h"
#include "client/cli/signals.h"
#include "client/cli/target.h"
#include "client/cli/web_flags.h"

namespace coppice {
namespace {

class Viewer : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text("FILE", "", database_, "A database, or the output folder of a run");
    flags.Text("--db", "FILE", database_, "The same");
    flags.Switch("--write", write_,
                 "Allow the owner's actions. No search can run on the database meanwhile");
    web_.Declare(flags, WebFlags::Usual::kPrivate);
  }

  absl::StatusOr<int> Run() override {
    if (database_.empty())
      return absl::InvalidArgumentError("name a database, or the output folder of a run");
    StopSignals signals;
    Target target;
    target.UseDatabase(database_);
    ASSIGN_OR_RETURN(Session session,
                     target.Connect(write_ ? Target::Access::kWrite : Target::Access::kRead));
    ASSIGN_OR_RETURN(const auto web, web_.Start(*session.own_daemon));
    Print(Row("dashboard", web->url()));
    std::fflush(stdout);
    spdlog::info("Ctrl-C ends it{}",
                 write_ ? ". If an action leaves work to do, run the search again afterwards" : "");
    for (bool stopped = false; !stopped;) {
      stopped = signals.Wait(absl::Seconds(1)) != 0;
      if (write_) RETURN_IF_ERROR(FollowBest(session));
    }
    return kSuccess;
  }

 private:
  // A veto or a sign-off can change the winner.
  absl::Status FollowBest(Session& session) {
    v1::ListProblemsRequest first;
    first.set_page_size(1);
    ASSIGN_OR_RETURN(const auto problems, session.client.Send(first));
    if (std::exchange(cursor_, problems.cursor()) == problems.cursor()) return absl::OkStatus();
    session.problem = problems.summaries(0).name();
    return RefreshBestFile(session);
  }

  std::string database_;
  bool write_ = false;
  WebFlags web_;
  int64_t cursor_ = 0;
};

}  // namespace

CommandEntry ViewCommand() {
  return {"view", "Serve the dashboard for a database, also while a search runs on it",
          "coppice view coppice-out/bin-packing", std::make_unique<Viewer>()};
}

}  // namespace coppice

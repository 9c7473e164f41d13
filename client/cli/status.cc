#include "base/errors.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/target.h"

// The commands that send one request about a problem, and print its summary.
namespace coppice {
namespace {

template <typename Request>
class SummaryCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Switch("--json", json_, "Print the summary as JSON");
  }

  absl::StatusOr<int> Run() override {
    constexpr bool kReads = std::is_same_v<Request, v1::GetSummaryRequest>;
    ASSIGN_OR_RETURN(const Session session,
                     target_.Open(kReads ? Target::Access::kRead : Target::Access::kWrite));
    ASSIGN_OR_RETURN(const auto response, session.client.Send(About<Request>(session.problem)));
    PrintSummary(response.summary(), json_);
    return kSuccess;
  }

 private:
  Target target_;
  bool json_ = false;
};

}  // namespace

CommandEntry StatusCommand() {
  return {"status", "Show where a problem stands", "coppice status --db coppice-out/bin-packing",
          std::make_unique<SummaryCommand<v1::GetSummaryRequest>>()};
}

CommandEntry PauseCommand() {
  return {"pause", "Lease no more of a problem's tasks. Work in flight is kept",
          "coppice pause bin-packing", std::make_unique<SummaryCommand<v1::PauseProblemRequest>>()};
}

CommandEntry ResumeCommand() {
  return {"resume", "Let a paused problem go on", "coppice resume bin-packing",
          std::make_unique<SummaryCommand<v1::ResumeProblemRequest>>()};
}

CommandEntry CancelCommand() {
  return {"cancel", "End a search for good. Its candidates stay", "coppice cancel bin-packing",
          std::make_unique<SummaryCommand<v1::CancelProblemRequest>>()};
}

}  // namespace coppice

#include <algorithm>

#include "client/cli/commands.h"
#include "client/worker/sandbox/keeper.h"

int main(int argc, char** argv) {
  using namespace coppice;  // NOLINT(google-build-using-namespace)
  if (argc > 2 && absl::string_view(argv[1]) == kKeeperWord) return KeeperMain(argv + 2);
  std::vector<CommandEntry> commands;
  for (const auto make :
       {InitCommand,      RunCommand,         TryCommand,        OpenEvolveCommand, ShinkaCommand,
        VerifyCommand,    DoctorCommand,      ServeCommand,      WorkerCommand,     SubmitCommand,
        ListCommand,      StatusCommand,      WatchCommand,      ViewCommand,       TreeCommand,
        ShowCommand,      PopulationsCommand, ApproachesCommand, MemoryCommand,     ExportCommand,
        ReportCommand,    PauseCommand,       ResumeCommand,     CancelCommand,     SelectCommand,
        SelectionCommand, ReverifyCommand,    TaskCommand,       DecisionsCommand}) {
    commands.push_back(make());
  }
  std::ranges::move(DecisionCommands(), std::back_inserter(commands));
  return Dispatch(argc, argv, commands);
}

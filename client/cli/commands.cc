#include "client/cli/commands.h"

#include <algorithm>

namespace coppice {

std::vector<CommandEntry> AllCommands() {
  std::vector<CommandEntry> commands;
  for (const auto make :
       {InitCommand,      RunCommand,         TryCommand,        OpenEvolveCommand, ShinkaCommand,
        VerifyCommand,    DoctorCommand,      ServeCommand,      WorkerCommand,     SubmitCommand,
        ListCommand,      StatusCommand,      WatchCommand,      ViewCommand,       TreeCommand,
        ShowCommand,      PopulationsCommand, ApproachesCommand, MemoryCommand,     ExportCommand,
        ReportCommand,    PauseCommand,       ResumeCommand,     CancelCommand,     SelectCommand,
        SelectionCommand, ReverifyCommand,    TaskCommand,       DecisionsCommand})
    commands.push_back(make());
  std::ranges::move(DecisionCommands(), std::back_inserter(commands));
  for (const auto make : {FleetCommand, TokenCommand, BackupCommand, CheckCommand, ImportCommand,
                          DeleteCommand, CompletionCommand})
    commands.push_back(make());
  return commands;
}

}  // namespace coppice

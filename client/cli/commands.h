#pragma once

#include "client/cli/command.h"

namespace coppice {

CommandEntry InitCommand();
CommandEntry RunCommand();
CommandEntry OpenEvolveCommand();
CommandEntry ShinkaCommand();
CommandEntry VerifyCommand();
CommandEntry DoctorCommand();
CommandEntry ServeCommand();
CommandEntry WorkerCommand();
CommandEntry SubmitCommand();
CommandEntry ListCommand();
CommandEntry StatusCommand();
CommandEntry WatchCommand();
CommandEntry TreeCommand();
CommandEntry ShowCommand();
CommandEntry PopulationsCommand();
CommandEntry ApproachesCommand();
CommandEntry MemoryCommand();
CommandEntry ExportCommand();
CommandEntry ViewCommand();
CommandEntry ReportCommand();
CommandEntry PauseCommand();
CommandEntry ResumeCommand();
CommandEntry CancelCommand();
CommandEntry TryCommand();
CommandEntry SelectCommand();
CommandEntry SelectionCommand();
CommandEntry ReverifyCommand();
CommandEntry TaskCommand();
CommandEntry DecisionsCommand();
// One for each kind of decision.
std::vector<CommandEntry> DecisionCommands();
CommandEntry FleetCommand();
CommandEntry TokenCommand();
CommandEntry BackupCommand();
CommandEntry CheckCommand();
CommandEntry ImportCommand();
CommandEntry DeleteCommand();
CommandEntry CompletionCommand();

// In the order of the help.
std::vector<CommandEntry> AllCommands();

}  // namespace coppice

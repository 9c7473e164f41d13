#pragma once

#include "client/cli/command.h"

namespace coppice {

CommandEntry InitCommand();
CommandEntry RunCommand();
CommandEntry VerifyCommand();
CommandEntry ServeCommand();
CommandEntry WorkerCommand();
CommandEntry SubmitCommand();
CommandEntry ListCommand();
CommandEntry StatusCommand();
CommandEntry WatchCommand();
CommandEntry TreeCommand();
CommandEntry ShowCommand();
CommandEntry ExportCommand();
CommandEntry PauseCommand();
CommandEntry ResumeCommand();
CommandEntry CancelCommand();

}  // namespace coppice

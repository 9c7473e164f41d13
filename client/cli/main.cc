#include "client/cli/commands.h"
#include "client/worker/sandbox/keeper.h"

int main(int argc, char** argv) {
  if (argc > 2 && absl::string_view(argv[1]) == coppice::kKeeperWord) coppice::KeeperMain(argv + 2);
  return coppice::Dispatch(argc, argv, coppice::AllCommands());
}

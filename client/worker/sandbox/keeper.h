#pragma once

#include <string>
#include <vector>

// What stands in for bubblewrap where a command has no namespaces. It is this same program, started
// again: it adopts the command's orphans, and kills them all when the command ends, when it is told
// to, or when its parent dies.
namespace coppice {

inline constexpr char kKeeperWord[] = "--keep-children";
// Before a command, it has the keeper impose the `Confinement` that `Launch::secret_input` holds.
inline constexpr char kConfineWord[] = "--confine-child";

// The command line that runs `argv` under a keeper.
std::vector<std::string> UnderKeeper(const std::vector<std::string>& argv);

// What `main` calls, before anything else, when its first argument is `kKeeperWord`.
[[noreturn]] void KeeperMain(char** argv);

}  // namespace coppice

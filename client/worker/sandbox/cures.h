#pragma once

#include <string>

namespace coppice {

// What an administrator can do where bubblewrap cannot start, going by this machine's settings.
std::string CureForNamespaces();

// What a user can do instead. `tried_landlock`: that has failed too.
std::string OtherSandboxes(bool tried_landlock);

}  // namespace coppice

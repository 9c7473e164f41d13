#include "client/worker/sandbox/keeper.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <system_error>

#include "client/worker/sandbox/process.h"
#include "client/worker/sandbox/process_tree.h"

namespace coppice {
namespace {

// Returns the command's exit code as a shell gives it, or -1 if we were told to stop first.
int Await(pid_t command, const sigset_t& signals) {
  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGCHLD;) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == command) return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
  }
  return -1;
}

void KillChildren() {
  do {
    for (const pid_t process : Descendants(getpid())) kill(process, SIGKILL);
  } while (wait(nullptr) > 0);
}

}  // namespace

std::vector<std::string> UnderKeeper(const std::vector<std::string>& argv) {
  std::vector<std::string> line = {"/proc/self/exe", kKeeperWord};
  line.insert(line.end(), argv.begin(), argv.end());
  return line;
}

int KeeperMain(char** argv) {
  sigset_t none;
  sigemptyset(&none);
  sigset_t signals = none;
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  fcntl(kStatusFd, F_SETFD, FD_CLOEXEC);
  // If the parent died before it could be watched, this write kills us.
  if (write(kStatusFd, "\n", 1) != 1) return 1;

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  pid_t command = 0;
  if (const int error = posix_spawnp(&command, argv[0], nullptr, &attributes, argv, environ);
      error != 0) {
    dprintf(STDERR_FILENO, "%s: %s\n", argv[0], std::generic_category().message(error).c_str());
    return 1;
  }
  const int exit_code = Await(command, signals);
  KillChildren();
  if (exit_code >= 0) dprintf(kStatusFd, "{ \"exit-code\": %d }\n", exit_code);
  return 0;
}

}  // namespace coppice

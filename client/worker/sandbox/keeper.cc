#include "client/worker/sandbox/keeper.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/errors.h"
#include "client/worker/sandbox/confinement.h"
#include "client/worker/sandbox/process.h"
#include "client/worker/sandbox/process_tree.h"
#include "client/worker/sandbox/spawn.h"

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

// Returns only with an error.
absl::Status Become(char** argv) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  setpgid(0, 0);
  // The variables stay in it.
  Confinement confinement;
  if (absl::string_view(argv[0]) == kConfineWord) {
    ASSIGN_OR_RETURN(const std::string text, ReadAll(Fd(kSecretFd), kGiB));
    confinement = Confinement::Parse(text);
    RETURN_IF_ERROR(confinement.Impose());
    ++argv;
  }
  execvp(argv[0], argv);
  return SystemError(argv[0]);
}

absl::StatusOr<pid_t> Start(char** argv) {
  Fd complaints;
  ASSIGN_OR_RETURN(Fd complain, OpenPipe(complaints));
  const pid_t command = fork();
  if (command < 0) return SystemError("cannot start a process");
  if (command == 0) {
    WriteAll(complain, Become(argv).message()).IgnoreError();
    _exit(1);
  }
  complain = Fd();
  ASSIGN_OR_RETURN(const std::string complaint, ReadAll(complaints, kMiB));
  if (complaint.empty()) return command;
  return absl::FailedPreconditionError(complaint);
}

void KillChildren() {
  do {
    for (const pid_t process : Descendants(getpid())) kill(process, SIGKILL);
  } while (wait(nullptr) > 0);
}

int Keep(char** argv) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  fcntl(kStatusFd, F_SETFD, FD_CLOEXEC);
  // If the parent died before it could be watched, this write kills us.
  if (write(kStatusFd, "\n", 1) != 1) return 1;

  const absl::StatusOr<pid_t> command = Start(argv);
  if (!command.ok()) {
    dprintf(STDERR_FILENO, "%s\n", MessageOf(command.status()).c_str());
    return 1;
  }
  const int exit_code = Await(*command, signals);
  KillChildren();
  if (exit_code >= 0) dprintf(kStatusFd, "{ \"exit-code\": %d }\n", exit_code);
  return 0;
}

}  // namespace

std::vector<std::string> UnderKeeper(const std::vector<std::string>& argv) {
  std::vector<std::string> line = {"/proc/self/exe", kKeeperWord};
  line.insert(line.end(), argv.begin(), argv.end());
  return line;
}

// No exit handler runs. LeakSanitizer's starts a child, and waits for ever if our parent kills that
// with the rest of the tree.
void KeeperMain(char** argv) { _exit(Keep(argv)); }

}  // namespace coppice

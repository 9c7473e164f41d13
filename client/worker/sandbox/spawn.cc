#include "client/worker/sandbox/spawn.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include <sys/socket.h>
#include <cstring>
#include "absl/cleanup/cleanup.h"
#include "base/errors.h"

namespace coppice {
namespace {

std::vector<char*> Pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Above the numbers that the child will get, so that handing one over cannot close another.
Fd Raised(const Fd& fd) { return Fd(fcntl(fd.get(), F_DUPFD_CLOEXEC, kSecretFd + 1)); }

}  // namespace

absl::StatusOr<Fd> OpenPipe(Fd& read_end) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError("cannot open a pipe");
  read_end = Fd(ends[0]);
  return Raised(Fd(ends[1]));
}

absl::Status SendWithFds(const Fd& socket, absl::string_view message,
                         const std::array<int, 3>& fds) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(fds))> control{};
  iovec data = {const_cast<char*>(message.data()), message.size()};
  msghdr header = {.msg_iov = &data,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
  cmsghdr* rights = CMSG_FIRSTHDR(&header);
  *rights = {.cmsg_len = CMSG_LEN(sizeof(fds)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), fds.data(), sizeof(fds));
  return TEMP_FAILURE_RETRY(sendmsg(socket.get(), &header, MSG_NOSIGNAL)) < 0
             ? SystemError("cannot send a request")
             : absl::OkStatus();
}

absl::StatusOr<Child> Spawn(const Launch& launch) {
  Child child;
  ASSIGN_OR_RETURN(const Fd out, OpenPipe(child.out));
  ASSIGN_OR_RETURN(const Fd err, OpenPipe(child.err));
  ASSIGN_OR_RETURN(const Fd status, OpenPipe(child.status));
  const Fd secret = Raised(Fd(memfd_create("arguments", MFD_CLOEXEC)));
  RETURN_IF_ERROR(WriteAll(secret, launch.secret_input));
  lseek(secret.get(), 0, SEEK_SET);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const absl::Cleanup free_actions = [&] { posix_spawn_file_actions_destroy(&actions); };
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, launch.input.c_str(), O_RDONLY, 0);
  if (launch.input_fd >= 0)
    posix_spawn_file_actions_adddup2(&actions, launch.input_fd, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, status.get(), kStatusFd);
  posix_spawn_file_actions_adddup2(&actions, secret.get(), kSecretFd);
  posix_spawn_file_actions_addclosefrom_np(&actions,
                                           launch.secret_input.empty() ? kSecretFd : kSecretFd + 1);
  posix_spawn_file_actions_addchdir_np(&actions, launch.directory.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  // A child inherits the cores of the thread that starts it.
  cpu_set_t own;
  sched_getaffinity(0, sizeof(own), &own);
  const absl::Cleanup restore_cores = [&] { sched_setaffinity(0, sizeof(own), &own); };
  if (!launch.cores.empty()) {
    cpu_set_t given;
    CPU_ZERO(&given);
    for (const int core : launch.cores) CPU_SET(core, &given);
    if (sched_setaffinity(0, sizeof(given), &given) != 0) return SystemError("cannot choose cores");
  }

  errno = posix_spawn(&child.pid, launch.argv[0].c_str(), &actions, &attributes,
                      Pointers(launch.argv).data(), Pointers(launch.environment).data());
  if (errno != 0) return SystemError("cannot start " + launch.argv[0]);
  return child;
}

}  // namespace coppice

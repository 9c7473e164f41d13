#include "client/worker/sandbox/system_calls.h"

#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>
#include <optional>

#include "base/errors.h"

namespace coppice {
namespace {

class Filter {
 public:
  // Passes over a call that this processor lacks.
  void Refuse(const char* name, int error, std::optional<scmp_arg_cmp> when = std::nullopt) {
    Refuse(seccomp_syscall_resolve_name(name), error, when);
  }

  void Refuse(int call, int error, std::optional<scmp_arg_cmp> when = std::nullopt) {
    if (call >= 0 && result_ == 0)
      result_ = seccomp_rule_add_array(context_.get(), SCMP_ACT_ERRNO(error), call, when ? 1 : 0,
                                       when ? &*when : nullptr);
  }

  absl::Status Load() {
    errno = -(result_ != 0 ? result_ : seccomp_load(context_.get()));
    return errno == 0 ? absl::OkStatus() : SystemError("seccomp");
  }

 private:
  std::unique_ptr<void, void (*)(void*)> context_{seccomp_init(SCMP_ACT_ALLOW), seccomp_release};
  int result_ = 0;
};

scmp_arg_cmp Has(unsigned argument, uint64_t mask, uint64_t bits) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, bits};
}

}  // namespace

absl::Status RestrictSystemCalls(bool network) {
  Filter filter;
  for (const char* name : {"add_key",
                           "keyctl",
                           "request_key",
                           "bpf",
                           "perf_event_open",
                           "userfaultfd",
                           "unshare",
                           "setns",
                           "mount",
                           "fsopen",
                           "open_tree",
                           "truncate",
                           "inotify_add_watch",
                           "fanotify_init",
                           "mq_open",
                           "mq_unlink",
                           "msgget",
                           "msgsnd",
                           "msgrcv",
                           "msgctl",
                           "semget",
                           "semop",
                           "semtimedop",
                           "semctl",
                           "shmget",
                           "shmat",
                           "shmctl"})
    filter.Refuse(name, EPERM);
  // seccomp cannot see their arguments. Libraries then use the older calls.
  for (const char* name : {"clone3", "openat2", "io_uring_setup"}) filter.Refuse(name, ENOSYS);
  // Landlock lets any file's extended attributes be written. Copying does without them.
  for (const char* name :
       {"setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr"})
    filter.Refuse(name, EOPNOTSUPP);
  // setxattrat and removexattrat, which are newer than libseccomp 2.5.
  for (const int call : {463, 466}) filter.Refuse(call, ENOSYS);
  filter.Refuse("clone", EPERM, Has(0, CLONE_NEWUSER, CLONE_NEWUSER));
  filter.Refuse("prlimit64", EPERM, scmp_arg_cmp{0, SCMP_CMP_NE, 0, 0});
  // Before its third version, Landlock lets a file be emptied by opening it to read.
  filter.Refuse("open", EACCES, Has(1, O_ACCMODE | O_TRUNC, O_TRUNC));
  filter.Refuse("openat", EACCES, Has(2, O_ACCMODE | O_TRUNC, O_TRUNC));

  // A Unix socket could reach a daemon or a session bus, and a pair for datagrams can send to one.
  filter.Refuse("socketpair", EACCES, Has(1, 0xE, SOCK_DGRAM));
  network ? filter.Refuse("socket", EACCES, Has(0, 0xFFFFFFFF, AF_UNIX))
          : filter.Refuse("socket", ENETUNREACH);
  return filter.Load();
}

}  // namespace coppice

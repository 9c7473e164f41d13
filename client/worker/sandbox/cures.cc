#include "client/worker/sandbox/cures.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/limits.h"
#include "client/worker/sandbox/confinement.h"

namespace coppice {
namespace {

bool Says(const fs::path& file, absl::string_view start) {
  return absl::StartsWith(ReadFile(file, kMiB).value_or(""), start);
}

}  // namespace

std::string CureForNamespaces() {
  if (Says("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1"))
    return "AppArmor keeps user namespaces from bwrap: root can load the profile "
           "bwrap-userns-restrict from the package apparmor-profiles, or run `sysctl "
           "kernel.apparmor_restrict_unprivileged_userns=0`";
  if (Says("/proc/sys/kernel/unprivileged_userns_clone", "0"))
    return "User namespaces are off: root can run `sysctl kernel.unprivileged_userns_clone=1`";
  if (Says("/proc/sys/user/max_user_namespaces", "0"))
    return "User namespaces are off: root can run `sysctl user.max_user_namespaces=15000`";
  if (absl::StrContains(ReadFile("/proc/self/status", kMiB).value_or(""), "Seccomp:\t2"))
    return "It needs user namespaces, and this process is under a seccomp filter, as in a "
           "container. Docker allows them with `--security-opt seccomp=unconfined --security-opt "
           "apparmor=unconfined --security-opt systempaths=unconfined`";
  return "It needs user namespaces, which containers and changed roots often lack";
}

std::string OtherSandboxes(bool tried_landlock) {
  constexpr char kNone[] =
      "To run verifiers unconfined, with all of your rights, pass --sandbox none";
  if (LandlockVersion() == 0)
    return absl::StrCat("Landlock needs Linux 5.13 with `landlock` in its `lsm=` list. ", kNone);
  return tried_landlock ? kNone
                        : absl::StrCat(
                              "--sandbox landlock needs no namespace and no other program, "
                              "and stops a little less. ",
                              kNone);
}

}  // namespace coppice

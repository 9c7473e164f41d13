#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/files.h"

namespace coppice {

// What Landlock and seccomp leave to a command. They need no namespace and no privilege;
// docs/security.md says what they do not stop.
struct Confinement {
  std::vector<std::string> readable;
  // Folders whose names may be listed, at any depth.
  std::vector<std::string> listable;
  std::vector<std::string> writable;
  bool network = false;
  // These two are kept from the keeper, where one such as LD_PRELOAD would act unconfined.
  std::vector<std::string> environment;
  std::string directory;

  // Adds all of `path` that is not `hidden`, which holds real paths.
  void Show(const fs::path& path, const std::vector<fs::path>& hidden);

  std::string Serialize() const;
  static Confinement Parse(absl::string_view text);

  // For good, on this process, which must have one thread.
  absl::Status Impose() const;
};

// The version of Landlock's interface, or 0 where the kernel has none.
int LandlockVersion();

// The first version that keeps a command from signalling the user's other processes.
inline constexpr int kLandlockWithSignals = 6;

}  // namespace coppice

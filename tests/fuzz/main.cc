// libFuzzer's way into the target that $COPPICE_FUZZ names. With no such variable, it writes each
// target's samples to a folder of that name, and ends.

#include <cstdint>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "tests/fuzz/targets.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  if (!coppice::Environment("COPPICE_FUZZ").empty()) return 0;
  absl::Status status;
  for (const auto& [name, target] : coppice::fuzz::Targets()) {
    status.Update(coppice::MakeFolders(name));
    for (size_t i = 0; i < target.samples.size(); ++i)
      status.Update(coppice::WriteFile(absl::StrCat(name, "/sample-", i), target.samples[i]));
  }
  std::exit(status.ok() ? 0 : 1);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto kTake = coppice::fuzz::Targets().at(coppice::Environment("COPPICE_FUZZ")).take;
  kTake({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)

#include "base/wire/addresses.h"

#include <re2/re2.h>

namespace coppice {

bool IsLocal(const std::string& address) {
  return address.starts_with(kUnixPrefix) ||
         RE2::FullMatch(address, R"((?i)(localhost|127(\.\d+){3}|\[::1\]):\d+)");
}

}  // namespace coppice

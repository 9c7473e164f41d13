#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace coppice {

// What a request says of where it is aimed, and of the page that sent it.
struct Provenance {
  // The headers Host, Origin and Sec-Fetch-Site. Empty when absent.
  std::string host;
  std::string origin;
  std::string site;
};

// PERMISSION_DENIED unless the host is an IP address, `localhost` or one of `names`. Any other name
// may be one that a hostile page has pointed at this machine.
absl::Status CheckHost(const Provenance& request, const std::vector<std::string>& names);
// PERMISSION_DENIED for a request that a page of another origin made.
absl::Status CheckOrigin(const Provenance& request);

}  // namespace coppice

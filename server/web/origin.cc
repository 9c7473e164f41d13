#include "server/web/origin.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace coppice {

absl::Status CheckHost(const Provenance& request, const std::vector<std::string>& names) {
  static const LazyRE2 kSafe = {R"((?i)(localhost|\d+(\.\d+){3}|\[[\da-f:.]+\])(:\d+)?)"};
  if (RE2::FullMatch(request.host, *kSafe)) return absl::OkStatus();
  const std::string name = request.host.substr(0, request.host.rfind(':'));
  if (std::ranges::any_of(
          names, [&](const std::string& known) { return absl::EqualsIgnoreCase(known, name); }))
    return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrCat("`", OneLine(ToUtf8(name), 100),
                   "` is not a name of this server; its operator can add it with --http-host"));
}

absl::Status CheckOrigin(const Provenance& request) {
  // Behind a proxy, the page may have come by https.
  const bool own_origin = request.origin.empty() ||
                          absl::EqualsIgnoreCase(request.origin, "http://" + request.host) ||
                          absl::EqualsIgnoreCase(request.origin, "https://" + request.host);
  // A browser sends no Origin for an image or a script.
  return own_origin && IsOneOf(request.site, {"", "none", "same-origin"})
             ? absl::OkStatus()
             : absl::PermissionDeniedError("a page of another origin may not call this server");
}

}  // namespace coppice

#include "client/worker/models/provider.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/text.h"

namespace coppice {
namespace {

constexpr char kOpenAi[] = "https://api.openai.com/v1";
// Shorter ones are the stand-ins that local servers take, such as `none`, and may be plain words.
constexpr size_t kShortestRealKey = 12;

// A password or a query may be a secret.
std::string ForDisplay(std::string url) {
  RE2::GlobalReplace(&url, R"((//)[^/]*@|\?.*)", R"(\1)");
  return url;
}

}  // namespace

absl::StatusOr<Provider> Provider::Find(std::string api_base, const std::string& key_variable,
                                        absl::string_view route) {
  if (api_base.empty()) api_base = Environment("OPENAI_BASE_URL");
  if (api_base.empty()) api_base = kOpenAi;
  const std::string variable = key_variable.empty() ? "OPENAI_API_KEY" : key_variable;
  Provider provider;
  provider.url_ = UrlOf(api_base, route);
  provider.key_ = std::string(absl::StripAsciiWhitespace(Environment(variable)));
  if (provider.key_.empty() && (api_base == kOpenAi || !key_variable.empty())) {
    return absl::FailedPreconditionError(
        absl::StrCat("$", variable, " is not set. Set it, or name another endpoint than ",
                     ForDisplay(api_base), " with --api-base"));
  }
  if (std::ranges::any_of(provider.key_, absl::ascii_iscntrl))
    return absl::FailedPreconditionError("$" + variable +
                                         " holds a line break or a control character");
  return provider;
}

absl::StatusOr<HttpResponse> Provider::Post(const std::string& body, absl::Duration timeout,
                                            const std::stop_token& stop) const {
  HttpRequest request = {url_, {"Content-Type: application/json"}, body, timeout};
  if (!key_.empty()) request.headers.push_back("Authorization: Bearer " + key_);
  auto response = coppice::Post(request, stop);
  // Providers quote a key that they refuse.
  if (response.ok() && key_.size() >= kShortestRealKey)
    absl::StrReplaceAll({{key_, "[key]"}}, &response->body);
  return response;
}

std::string Provider::Blame(absl::string_view message) const {
  return ToUtf8(absl::StrCat(ForDisplay(url_), ": ", message));
}

std::string UrlOf(absl::string_view api_base, absl::string_view route) {
  api_base = absl::StripAsciiWhitespace(api_base);
  absl::string_view path = api_base.substr(0, api_base.find('?'));
  const absl::string_view query = api_base.substr(path.size());
  while (absl::ConsumeSuffix(&path, "/")) {
  }
  return absl::StrCat(absl::StripSuffix(absl::StripSuffix(path, route), "/chat/completions"), route,
                      query);
}

}  // namespace coppice

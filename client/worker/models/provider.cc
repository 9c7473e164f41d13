#include "client/worker/models/provider.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/problem/models.h"
#include "base/text.h"

namespace coppice {
namespace {

struct Defaults {
  v1::Provider provider;
  const char* base;
  const char* base_variable;
  const char* key_variable;
};

constexpr Defaults kProviders[] = {
    {v1::PROVIDER_OPENAI, "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"},
    {v1::PROVIDER_ANTHROPIC, "https://api.anthropic.com/v1", "ANTHROPIC_BASE_URL",
     "ANTHROPIC_API_KEY"},
    {v1::PROVIDER_GEMINI, "https://generativelanguage.googleapis.com/v1beta/openai",
     "GEMINI_BASE_URL", "GEMINI_API_KEY"},
    {v1::PROVIDER_OPENROUTER, "https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL",
     "OPENROUTER_API_KEY"},
    {v1::PROVIDER_AZURE, "", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY"},
    {v1::PROVIDER_OLLAMA, "http://127.0.0.1:11434/v1", "OLLAMA_BASE_URL", "OLLAMA_API_KEY"},
};

const Defaults& DefaultsOf(v1::Provider provider) {
  const Defaults* found = std::ranges::find(kProviders, provider, &Defaults::provider);
  return found == std::end(kProviders) ? kProviders[0] : *found;
}

// Shorter ones are the stand-ins that local servers take, such as `none`, and may be plain words.
constexpr size_t kShortestRealKey = 12;

// A password or a query may be a secret.
std::string ForDisplay(std::string url) {
  RE2::GlobalReplace(&url, R"((//)[^/]*@|\?.*)", R"(\1)");
  return url;
}

}  // namespace

absl::StatusOr<Provider> Provider::Find(const v1::Model& model, std::string api_base,
                                        absl::string_view route) {
  const Defaults& usual = DefaultsOf(model.provider());
  for (const std::string& next :
       {model.api_base(), Environment(usual.base_variable), std::string(usual.base)}) {
    if (api_base.empty()) api_base = next;
  }
  if (api_base.empty())
    return absl::FailedPreconditionError(absl::StrCat(
        "$", usual.base_variable, " is not set. Set it, or give the model an `api_base`"));
  const std::string variable =
      model.api_key_env().empty() ? usual.key_variable : model.api_key_env();
  const bool messages = ApiOf(model) == v1::MODEL_API_MESSAGES;
  static const LazyRE2 kAzure = {R"(^https://[^/]*\.azure\.com(/|$))"};
  const bool azure = model.provider() == v1::PROVIDER_AZURE || RE2::PartialMatch(api_base, *kAzure);
  Provider provider;
  provider.url_ = UrlOf(api_base, route);
  // Anthropic's SDKs take a base without the version, and Azure shows its users only the host.
  if (messages && !absl::StrContains(provider.url_, "/v1/messages")) {
    provider.url_ = UrlOf(api_base, "/v1/messages");
  } else if (azure && RE2::FullMatch(api_base, R"(\s*\w+://[^/]+/*\s*)")) {
    provider.url_ = UrlOf(api_base, absl::StrCat("/openai/v1", route));
  }
  provider.key_ = std::string(absl::StripAsciiWhitespace(Environment(variable)));
  if (provider.key_.empty() && (!model.api_key_env().empty() ||
                                (api_base == usual.base && api_base.starts_with("https:")))) {
    return absl::FailedPreconditionError(
        absl::StrCat("$", variable, " is not set. Set it, or name another endpoint than ",
                     ForDisplay(api_base), " with --api-base"));
  }
  if (std::ranges::any_of(provider.key_, absl::ascii_iscntrl))
    return absl::FailedPreconditionError("$" + variable +
                                         " holds a line break or a control character");
  provider.headers_ = {"Content-Type: application/json"};
  if (messages) provider.headers_.emplace_back("anthropic-version: 2023-06-01");
  if (!provider.key_.empty())
    provider.headers_.push_back((messages ? "x-api-key: "
                                 : azure  ? "api-key: "
                                          : "Authorization: Bearer ") +
                                provider.key_);
  return provider;
}

absl::StatusOr<HttpResponse> Provider::Post(const std::string& body, absl::Duration timeout,
                                            const std::stop_token& stop) const {
  auto response = coppice::Post({url_, headers_, body, timeout}, stop);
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

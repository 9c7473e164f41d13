#include "client/worker/models/provider.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/models/table.h"
#include "base/problem/models.h"
#include "base/text.h"
#include "base/times.h"

namespace coppice {
namespace {

constexpr absl::Duration kUsualIdleTimeout = absl::Minutes(10);
constexpr char kBearer[] = "Authorization: Bearer ";

struct Defaults {
  v1::Provider provider;
  const char* base;
  const char* base_variable;
  const char* key_variable;
};

// A cloud's endpoint follows from its region.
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
    {v1::PROVIDER_BEDROCK, "", "BEDROCK_BASE_URL", "AWS_BEARER_TOKEN_BEDROCK"},
    {v1::PROVIDER_VERTEX, "", "VERTEX_BASE_URL", "VERTEX_ACCESS_TOKEN"},
};

const Defaults& DefaultsOf(v1::Provider provider) {
  const Defaults* found = std::ranges::find(kProviders, provider, &Defaults::provider);
  return found == std::end(kProviders) ? kProviders[0] : *found;
}

std::string FirstSet(std::initializer_list<std::string> choices) {
  for (const std::string& choice : choices) {
    if (const absl::string_view bare = absl::StripAsciiWhitespace(choice); !bare.empty())
      return std::string(bare);
  }
  return "";
}

std::string KeyVariableOf(const v1::Model& model) {
  return FirstSet({model.api_key_env(), DefaultsOf(model.provider()).key_variable});
}

std::string KeyOf(const v1::Model& model) { return FirstSet({Environment(KeyVariableOf(model))}); }

bool IsAzureHost(const std::string& base) {
  static const LazyRE2 kAzure = {R"(^https?://[^/]*\.azure\.com([:/]|$))"};
  return RE2::PartialMatch(base, *kAzure);
}

// An Azure URL that names a deployment is of the older form, which has no Responses API below it.
bool IsFirstParty(const v1::Model& model, const std::string& base, const Endpoint& endpoint) {
  static const LazyRE2 kOpenAi = {R"(^https?://([\w-]+\.)?api\.openai\.com([:/]|$))"};
  const bool azure =
      IsAzureHost(base) || (model.provider() == v1::PROVIDER_AZURE && endpoint.api_base.empty());
  return RE2::PartialMatch(base, *kOpenAi) || (azure && !absl::StrContains(base, "/deployments/"));
}

// Any server has chat completions, so another gets the Responses API only where chat cannot work.
v1::ModelApi ChooseApi(const v1::Model& model, bool first_party, bool tools) {
  if (SpeaksMessages(model)) return v1::MODEL_API_MESSAGES;
  if (model.api() != v1::MODEL_API_UNSPECIFIED) return model.api();
  const Abilities abilities = AbilitiesOf(model.name());
  const bool responses =
      model.provider() == v1::PROVIDER_BEDROCK ? abilities.by_openai
      : model.provider() == v1::PROVIDER_OPENROUTER
          ? false
          : first_party || abilities.lacks_chat || (tools && abilities.needs_cache_marks);
  return responses ? v1::MODEL_API_RESPONSES : v1::MODEL_API_CHAT;
}

// An empty key for a gateway, which may need none.
absl::StatusOr<CloudKey> KeyFromCloud(KeyRing::Fetch fetch, bool gateway,
                                      const CallContext& context, absl::string_view if_missing) {
  auto key = context.endpoint.keys->Get(fetch, context.stop);
  if (!absl::IsNotFound(key.status())) return key;
  if (gateway) return CloudKey();
  return absl::FailedPreconditionError(if_missing);
}

// It becomes part of a host's name.
bool IsRegion(const std::string& word) { return RE2::FullMatch(word, "[a-z0-9-]+"); }

std::string VertexHost(const std::string& location) {
  if (location == "global") return "aiplatform.googleapis.com";
  return IsOneOf(location, {"us", "eu"}) ? "aiplatform." + location + ".rep.googleapis.com"
                                         : location + "-aiplatform.googleapis.com";
}

// Shorter ones are the stand-ins that local servers take, such as `none`, and may be plain words.
constexpr size_t kShortestRealKey = 12;

// A password or a query may be a secret.
std::string ForDisplay(std::string url) {
  RE2::GlobalReplace(&url, R"((//)[^/]*@|\?.*)", R"(\1)");
  return url;
}

}  // namespace

absl::StatusOr<Provider> Provider::Find(const v1::Model& model, Use use,
                                        const CallContext& context) {
  const Defaults& usual = DefaultsOf(model.provider());
  const std::string base = FirstSet(
      {context.endpoint.api_base, model.api_base(), Environment(usual.base_variable), usual.base});
  Provider provider;
  provider.first_party_ = IsFirstParty(model, base, context.endpoint);
  provider.api_ = ChooseApi(model, provider.first_party_, use == Use::kTools);
  provider.route_ = use == Use::kEmbedding ? "/embeddings" : RouteOf(provider.api_);
  provider.request_.idle_timeout =
      model.has_idle_timeout() ? FromProto(model.idle_timeout()) : kUsualIdleTimeout;
  provider.request_.headers = {"Content-Type: application/json"};
  if (provider.api_ == v1::MODEL_API_MESSAGES && model.provider() != v1::PROVIDER_VERTEX)
    provider.request_.headers.emplace_back("anthropic-version: 2023-06-01");
  if (!model.api_key_env().empty() && KeyOf(model).empty())
    return absl::FailedPreconditionError("$" + model.api_key_env() +
                                         " is not set, and the model's `api_key_env` names it");
  RETURN_IF_ERROR(
      model.provider() == v1::PROVIDER_BEDROCK  ? provider.UseBedrock(model, base, context)
      : model.provider() == v1::PROVIDER_VERTEX ? provider.UseVertex(model, base, context)
                                                : provider.UseKey(model, base));
  return provider;
}

absl::Status Provider::UseKey(const v1::Model& model, const std::string& base) {
  const Defaults& usual = DefaultsOf(model.provider());
  if (base.empty())
    return absl::FailedPreconditionError(absl::StrCat(
        "$", usual.base_variable, " is not set. Set it, or give the model an `api_base`"));
  const bool messages = api_ == v1::MODEL_API_MESSAGES;
  const bool azure = model.provider() == v1::PROVIDER_AZURE || IsAzureHost(base);
  request_.url = UrlOf(base, route_);
  // Anthropic's SDKs take a base without the version, and Azure shows its users only the host.
  if (messages && !absl::StrContains(request_.url, "/v1/messages")) {
    request_.url = UrlOf(base, "/v1/messages");
  } else if (azure && RE2::FullMatch(base, R"(\w+://[^/]+/*)")) {
    request_.url = UrlOf(base, "/openai/v1" + route_);
  }
  if (const std::string key = KeyOf(model); !key.empty())
    return AddSecret(messages ? "x-api-key: " : azure ? "api-key: " : kBearer, key);
  const bool anthropic = model.provider() == v1::PROVIDER_ANTHROPIC;
  if (const std::string token = FirstSet({Environment("ANTHROPIC_AUTH_TOKEN")});
      anthropic && !token.empty())
    return AddSecret(kBearer, token);
  if (base != usual.base || !base.starts_with("https:")) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "$", usual.key_variable, " is not set. Set it", anthropic ? " or $ANTHROPIC_AUTH_TOKEN" : "",
      ", or name another endpoint than ", base, " with --api-base"));
}

absl::Status Provider::UseBedrock(const v1::Model& model, std::string base,
                                  const CallContext& context) {
  CloudKey key;
  if (KeyOf(model).empty()) {
    ASSIGN_OR_RETURN(key,
                     KeyFromCloud(FetchAwsKey, !base.empty(), context,
                                  "Bedrock needs $AWS_BEARER_TOKEN_BEDROCK; or "
                                  "$AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY; or the `aws` "
                                  "command, signed in"));
  }
  std::string region =
      FirstSet({Environment("AWS_REGION"), Environment("AWS_DEFAULT_REGION"), key.home});
  RE2::PartialMatch(base, R"(//bedrock-mantle\.([^./]+)\.)", &region);
  renewable_ = !key.aws_secret.empty();
  if ((base.empty() || renewable_) && !IsRegion(region))
    return absl::FailedPreconditionError("Bedrock needs $AWS_REGION, as us-east-1");
  if (base.empty()) base = "https://bedrock-mantle." + region + ".api.aws";
  const char* prefix = api_ == v1::MODEL_API_MESSAGES        ? "/anthropic/v1"
                       : AbilitiesOf(model.name()).by_openai ? "/openai/v1"
                                                             : "/v1";
  request_.url = UrlOf(base, (RE2::FullMatch(base, R"(\w+://[^/]+/*)") ? prefix : "") + route_);
  if (!renewable_) return AddSecret(kBearer, KeyOf(model));
  request_.signing = {region + ":bedrock-mantle", key.aws_key_id, key.aws_secret};
  return AddSecret("x-amz-security-token: ", key.token);
}

absl::Status Provider::UseVertex(const v1::Model& model, std::string base,
                                 const CallContext& context) {
  CloudKey key = {.token = KeyOf(model)};
  if (key.token.empty()) {
    ASSIGN_OR_RETURN(key, KeyFromCloud(FetchGoogleKey, !base.empty(), context,
                                       "Vertex needs $GOOGLE_APPLICATION_CREDENTIALS, or a login "
                                       "by `gcloud auth application-default login`"));
    renewable_ = !key.token.empty();
  }
  const std::string project = FirstSet(
      {Environment("GOOGLE_CLOUD_PROJECT"), Environment("ANTHROPIC_VERTEX_PROJECT_ID"), key.home});
  const std::string location =
      FirstSet({Environment("GOOGLE_CLOUD_LOCATION"), Environment("CLOUD_ML_REGION"), "global"});
  if (project.empty()) return absl::FailedPreconditionError("Vertex needs $GOOGLE_CLOUD_PROJECT");
  if (!IsRegion(location))
    return absl::FailedPreconditionError("$GOOGLE_CLOUD_LOCATION is no place such as us-east5");
  if (base.empty()) base = "https://" + VertexHost(location) + "/v1";
  const std::string name = absl::StrReplaceAll(UrlEscaped(model.name()), {{"%40", "@"}});
  request_.url =
      UrlOf(base, absl::StrCat("/projects/", UrlEscaped(project), "/locations/", location,
                               api_ == v1::MODEL_API_MESSAGES
                                   ? "/publishers/anthropic/models/" + name + ":streamRawPredict"
                                   : "/endpoints/openapi" + route_));
  if (!key.quota_project.empty())
    request_.headers.push_back("x-goog-user-project: " + UrlEscaped(key.quota_project));
  return AddSecret(kBearer, key.token);
}

absl::Status Provider::AddSecret(absl::string_view header, const std::string& secret) {
  if (std::ranges::any_of(secret, absl::ascii_iscntrl))
    return absl::FailedPreconditionError("the key holds a line break or a control character");
  secret_ = secret;
  if (!secret.empty()) request_.headers.push_back(absl::StrCat(header, secret));
  return absl::OkStatus();
}

absl::StatusOr<HttpResponse> Provider::Post(std::string body, absl::Duration timeout,
                                            const std::stop_token& stop,
                                            const EventSink& sink) const {
  // Providers quote a key that they refuse.
  const auto masked = [&](absl::string_view text) {
    return secret_.size() < kShortestRealKey ? std::string(text)
                                             : absl::StrReplaceAll(text, {{secret_, "[key]"}});
  };
  HttpRequest request = request_;
  request.body = std::move(body);
  request.timeout = timeout;
  const EventSink masking = [&](absl::string_view event) { return sink(masked(event)); };
  auto response = coppice::Post(request, stop, sink ? masking : sink);
  if (response.ok()) response->body = masked(response->body);
  return response;
}

std::string Provider::Blame(absl::string_view message) const {
  return ToUtf8(absl::StrCat(ForDisplay(url()), ": ", message));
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

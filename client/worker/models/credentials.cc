#include "client/worker/models/credentials.h"

#include <openssl/evp.h>
#include <openssl/pem.h>

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/text.h"
#include "client/worker/models/http.h"
#include "client/worker/models/json_fields.h"
#include "client/worker/sandbox/keeper.h"
#include "client/worker/sandbox/process.h"

namespace coppice {
namespace {

using nlohmann::json;

constexpr absl::Duration kFetchTimeout = absl::Minutes(1);
constexpr absl::Duration kRenewalMargin = absl::Minutes(5);
// gcloud does not say how long the token that it prints has left.
constexpr absl::Duration kGcloudTokenLife = absl::Minutes(10);

// NOT_FOUND if the program is not installed.
absl::StatusOr<std::string> OutputOf(const std::vector<std::string>& argv,
                                     const std::stop_token& stop) {
  if (FindProgram(argv[0]).empty()) return absl::NotFoundError(argv[0]);
  ASSIGN_OR_RETURN(const ProcessOutcome outcome, Supervise({.argv = UnderKeeper(argv),
                                                            .environment = OwnEnvironment(),
                                                            .directory = "/",
                                                            .limits = {.time = kFetchTimeout}},
                                                           stop));
  if (outcome.Succeeded()) return std::string(absl::StripAsciiWhitespace(outcome.out));
  return absl::UnavailableError(
      absl::StrCat("`", absl::StrJoin(argv, " "), "` failed: ", OneLine(outcome.err, 500)));
}

absl::StatusOr<std::string> SignedByRsa(const std::string& text, const std::string& pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> source(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  // The empty password keeps OpenSSL from asking for one at the terminal.
  std::string password;
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(source.get(), nullptr, nullptr, password.data()), EVP_PKEY_free);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  size_t size = key ? EVP_PKEY_size(key.get()) : 0;
  std::string signature(size, '\0');
  if (!key || EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(text.data()), text.size()) != 1)
    return absl::FailedPreconditionError("the `private_key` of Google's credentials is unreadable");
  return signature.substr(0, size);
}

// A service account's request for a token, as RFC 7523 has it.
absl::StatusOr<std::string> Assertion(const json& account, const std::string& token_url) {
  const int64_t now = absl::ToUnixSeconds(absl::Now());
  const Json header = {
      {"alg", "RS256"}, {"typ", "JWT"}, {"kid", TextAt(account, {"private_key_id"})}};
  const Json claims = {{"iss", TextAt(account, {"client_email"})},
                       {"scope", "https://www.googleapis.com/auth/cloud-platform"},
                       {"aud", token_url},
                       {"iat", now},
                       {"exp", now + 3600}};
  const std::string text =
      absl::WebSafeBase64Escape(Dump(header)) + "." + absl::WebSafeBase64Escape(Dump(claims));
  ASSIGN_OR_RETURN(const std::string signature,
                   SignedByRsa(text, TextAt(account, {"private_key"})));
  return text + "." + absl::WebSafeBase64Escape(signature);
}

// For the file of a service account or of a user's login.
absl::Status ExchangeForToken(const json& file, const std::stop_token& stop, CloudKey& key) {
  std::string url = TextAt(file, {"token_uri"});
  if (url.empty()) url = "https://oauth2.googleapis.com/token";
  std::string form = "grant_type=";
  if (TextAt(file, {"type"}) == "service_account") {
    ASSIGN_OR_RETURN(const std::string assertion, Assertion(file, url));
    form += UrlEscaped("urn:ietf:params:oauth:grant-type:jwt-bearer") + "&assertion=" + assertion;
  } else {
    form += "refresh_token";
    for (const char* field : {"client_id", "client_secret", "refresh_token"})
      absl::StrAppend(&form, "&", field, "=", UrlEscaped(TextAt(file, {field})));
  }
  ASSIGN_OR_RETURN(const HttpResponse response,
                   Post({.url = url, .body = form, .timeout = kFetchTimeout}, stop));
  RETURN_IF_ERROR(response.broken);
  const json answer = ParseJson(response.body).value_or(json());
  key.token = TextAt(answer, {"access_token"});
  key.expiry = absl::Now() + absl::Seconds(CountAt(answer, {"expires_in"}));
  if (!key.token.empty()) return absl::OkStatus();
  const bool refused = response.status >= 400 && response.status <= 403;
  return {refused ? absl::StatusCode::kFailedPrecondition : absl::StatusCode::kUnavailable,
          absl::StrCat(
              "Google gave no token (HTTP ", response.status,
              "): ", OneLine(ToUtf8(response.body), 300),
              refused ? ". Renew the key, or run `gcloud auth application-default login`" : "")};
}

// Null if there is no such file.
absl::StatusOr<json> DefaultCredentials() {
  const fs::path named = Environment("GOOGLE_APPLICATION_CREDENTIALS");
  fs::path folder = Environment("CLOUDSDK_CONFIG");
  if (folder.empty()) folder = fs::path(Environment("HOME")) / ".config/gcloud";
  const fs::path path = named.empty() ? folder / "application_default_credentials.json" : named;
  if (std::error_code error; named.empty() && !fs::exists(path, error)) return json();
  const auto text = ReadTextFile(path, kMiB);
  if (!text.ok())
    return absl::FailedPreconditionError("Google's credentials: " + MessageOf(text.status()));
  // The parser's complaint would quote the secret.
  json file = ParseJson(*text).value_or(json());
  if (file.is_object()) return file;
  return absl::FailedPreconditionError(path.string() + " is no JSON file of Google's credentials");
}

}  // namespace

absl::StatusOr<CloudKey> FetchAwsKey(const std::stop_token& stop) {
  CloudKey key = {.token = Environment("AWS_SESSION_TOKEN"),
                  .aws_key_id = Environment("AWS_ACCESS_KEY_ID"),
                  .aws_secret = Environment("AWS_SECRET_ACCESS_KEY")};
  if (!key.aws_key_id.empty() && !key.aws_secret.empty()) return key;
  ASSIGN_OR_RETURN(
      const std::string printed,
      OutputOf({"aws", "configure", "export-credentials", "--format", "process"}, stop));
  const json found = ParseJson(printed).value_or(json());
  key = {.token = TextAt(found, {"SessionToken"}),
         .aws_key_id = TextAt(found, {"AccessKeyId"}),
         .aws_secret = TextAt(found, {"SecretAccessKey"}),
         .home = OutputOf({"aws", "configure", "get", "region"}, stop).value_or("")};
  if (key.aws_secret.empty())
    return absl::FailedPreconditionError("`aws configure export-credentials` printed no key");
  if (absl::Time expiry;
      absl::ParseTime(absl::RFC3339_full, TextAt(found, {"Expiration"}), &expiry, nullptr))
    key.expiry = expiry;
  return key;
}

absl::StatusOr<CloudKey> FetchGoogleKey(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const json file, DefaultCredentials());
  CloudKey key = {.home = TextAt(file, {"project_id"}),
                  .quota_project = TextAt(file, {"quota_project_id"})};
  if (key.home.empty()) key.home = key.quota_project;
  if (IsOneOf(TextAt(file, {"type"}), {"service_account", "authorized_user"})) {
    RETURN_IF_ERROR(ExchangeForToken(file, stop, key));
    return key;
  }
  ASSIGN_OR_RETURN(key.token,
                   OutputOf({"gcloud", "auth", "application-default", "print-access-token"}, stop));
  key.expiry = absl::Now() + kGcloudTokenLife;
  return key;
}

// The lock is held while a key is fetched, so that calls side by side fetch one.
absl::StatusOr<CloudKey> KeyRing::Get(Fetch fetch, const std::stop_token& stop) {
  const std::lock_guard lock(mutex_);
  if (const auto found = kept_.find(fetch);
      found != kept_.end() && absl::Now() < found->second.renewal)
    return found->second.key;
  ASSIGN_OR_RETURN(const CloudKey key, fetch(stop));
  kept_[fetch] = {key, key.expiry - std::min(kRenewalMargin, (key.expiry - absl::Now()) / 2)};
  return key;
}

void KeyRing::Forget() {
  const std::lock_guard lock(mutex_);
  kept_.clear();
}

}  // namespace coppice

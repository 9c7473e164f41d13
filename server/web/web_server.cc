#include "server/web/web_server.h"

#include <httplib.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/times.h"
#include "coppice/v1/view_service.pb.h"
#include "server/web/assets.h"
#include "server/web/metrics.h"
#include "server/web/origin.h"

namespace coppice {
namespace {

constexpr std::string_view kApi = "api/v1/";
constexpr char kText[] = "text/plain; charset=utf-8";
constexpr int kThreadsForCalls = 16;

httplib::Headers SafetyHeaders() {
  return {{"Content-Security-Policy",
           "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
           "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
           "require-trusted-types-for 'script'"},
          {"Cross-Origin-Opener-Policy", "same-origin"},
          {"Cross-Origin-Resource-Policy", "same-origin"},
          {"X-Content-Type-Options", "nosniff"},
          {"Referrer-Policy", "same-origin"},
          {"Cache-Control", "no-store"}};
}

std::unique_ptr<httplib::Server> MakeServer(const Tls& tls) {
  if (tls.certificate.empty()) return std::make_unique<httplib::Server>();
  auto server =
      std::make_unique<httplib::SSLServer>(tls.certificate.c_str(), tls.key.c_str(),
                                           tls.authority.empty() ? nullptr : tls.authority.c_str());
  if (server->is_valid()) SSL_CTX_set_min_proto_version(server->ssl_context(), TLS1_2_VERSION);
  return server;
}

absl::Status NoSuchPage() { return absl::NotFoundError("there is no such page"); }

}  // namespace

WebServer::WebServer(Options options, Link daemon)
    : options_(std::move(options)),
      root_(options_.secret ? "/" + RandomId() + "/" : "/"),
      daemon_(std::move(daemon)),
      server_(MakeServer(options_.tls)) {}

absl::StatusOr<std::unique_ptr<WebServer>> WebServer::Start(Options options, Link daemon) {
  RETURN_IF_ERROR(ReadTls(options.tls).status());
  std::unique_ptr<WebServer> web(new WebServer(std::move(options), std::move(daemon)));
  web->Configure();
  RETURN_IF_ERROR(web->Listen());
  return web;
}

WebServer::~WebServer() {
  streams_.stop.request_stop();
  server_->stop();
  if (thread_.joinable()) thread_.join();
}

absl::Duration WebServer::TimeToLinger() const {
  // An open dashboard polls at least every two seconds, and rests a little between its reads.
  constexpr absl::Duration kSpell = absl::Seconds(4);
  return Now() < absl::FromUnixMillis(last_poll_) + kSpell ? kSpell : absl::ZeroDuration();
}

void WebServer::Configure() {
  server_->new_task_queue = [] {
    return new httplib::ThreadPool(kMaxHttpStreams + kThreadsForCalls);
  };
  // An idle connection would hold a thread, and the unread body of a refused request would be read
  // as another request.
  server_->set_keep_alive_max_count(1);
  server_->set_keep_alive_timeout(1);
  server_->set_tcp_nodelay(true);
  server_->set_default_headers(SafetyHeaders());
  server_->set_pre_routing_handler([this](const auto& request, httplib::Response& response) {
    // The library has no switch for ranges, nor for Brotli, which it runs at its slowest setting.
    auto& own = const_cast<httplib::Request&>(request);
    own.ranges.clear();
    own.headers.erase("Accept-Encoding");
    const absl::Status admitted = Admit(request);
    if (admitted.ok()) return httplib::Server::HandlerResponse::Unhandled;
    Refuse(admitted, response);
    return httplib::Server::HandlerResponse::Handled;
  });
  server_->Get(".*", [this](const auto& request, auto& response) { Get(request, response); });
  server_->Post(".*", [this](const auto& request, auto& response, const auto& reader) {
    Post(request, response, reader);
  });
  server_->set_logger([this](const httplib::Request& request, const httplib::Response& response) {
    spdlog::debug("HTTP {} for {} /{}", response.status, OneLine(request.method, 10),
                  OneLine(ToUtf8(absl::StripPrefix(request.path, root_)), 200));
  });
}

absl::Status WebServer::Listen() {
  std::string& address = options_.address;
  std::string host;
  int port = 0;
  if (!RE2::FullMatch(address, R"(\[?(.+?)\]?:(\d+))", &host, &port))
    return absl::InvalidArgumentError(address + " is not HOST:PORT");
  options_.host_names.push_back(host);
  socket_t listener = INVALID_SOCKET;
  // The default would let a second daemon share the port.
  server_->set_socket_options([&listener](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    listener = socket;
  });
  if (port == 0) {
    port = server_->bind_to_any_port(host);
  } else if (!server_->bind_to_port(host, port)) {
    port = -1;
  }
  server_->set_socket_options(nullptr);
  // The library's backlog is 5, and a connection beyond that is tried again a second later.
  if (port < 0 || listen(listener, SOMAXCONN) != 0)
    return absl::UnavailableError("cannot listen on " + address +
                                  ": the address is in use, or is not one of this machine");
  address = absl::StrCat(address.substr(0, address.rfind(':')), ":", port);
  thread_ = std::thread([this] { server_->listen_after_bind(); });
  // `stop` does nothing to a server that has not begun to listen.
  while (!server_->is_running()) absl::SleepFor(absl::Milliseconds(1));
  return absl::OkStatus();
}

absl::Status WebServer::Admit(const httplib::Request& request) const {
  if (!IsOneOf(request.method, {"GET", "HEAD", "POST"}))
    return absl::UnimplementedError("only GET and POST are served");
  // Hashes, so that the time of an answer tells nothing of the secret.
  if (HashOf(request.path.substr(0, root_.size())) != HashOf(root_))
    return absl::NotFoundError("open the whole address that the command printed");
  const std::string route = request.path.substr(root_.size());
  if (route == "healthz") return absl::OkStatus();
  const Provenance provenance = {request.get_header_value("Host"),
                                 request.get_header_value("Origin"),
                                 request.get_header_value("Sec-Fetch-Site")};
  RETURN_IF_ERROR(CheckHost(provenance, options_.host_names));
  // A link from anywhere may open the page, which holds no data.
  if (!route.empty()) RETURN_IF_ERROR(CheckOrigin(provenance));
  absl::Status known = daemon_.authenticate(SecretOf(request));
  if (!absl::IsPermissionDenied(known)) return known;
  // A browser asks for another secret only after a 401.
  if (route.empty()) return Error(v1::ERROR_REASON_BAD_TOKEN, known.message());
  return route.starts_with(kApi) ? absl::OkStatus() : known;
}

std::string WebServer::SecretOf(const httplib::Request& request) const {
  if (options_.secret) return daemon_.own_secret;
  const std::pair<std::string, std::string> words =
      absl::StrSplit(request.get_header_value("Authorization"), ' ', absl::SkipEmpty());
  if (absl::EqualsIgnoreCase(words.first, "Bearer")) return words.second;
  std::string login;
  if (!absl::EqualsIgnoreCase(words.first, "Basic") || !absl::Base64Unescape(words.second, &login))
    return "";
  return std::string(absl::StripAsciiWhitespace(login.substr(login.find(':') + 1)));
}

RpcBridge WebServer::BridgeFor(const httplib::Request& request) const {
  return {daemon_.channel, SecretOf(request)};
}

void WebServer::Get(const httplib::Request& request, httplib::Response& response) {
  const std::string route = request.path.substr(root_.size());
  if (route.starts_with(kApi))
    return Api(BridgeFor(request), streams_).Get(route.substr(kApi.size()), request, response);
  if (route == "healthz") return Health(response);
  if (route == "metrics") {
    const auto text = MetricsText(BridgeFor(request));
    if (!text.ok()) return Refuse(text.status(), response);
    return response.set_content(*text, "text/plain; version=0.0.4; charset=utf-8");
  }
  const std::optional<Asset> asset = FindAsset(route);
  asset ? response.set_content(asset->content, asset->type) : Refuse(NoSuchPage(), response);
}

void WebServer::Post(const httplib::Request& request, httplib::Response& response,
                     const httplib::ContentReader& reader) {
  const std::string route = request.path.substr(root_.size());
  if (!route.starts_with(kApi)) return Refuse(NoSuchPage(), response);
  if (route.ends_with("/GetCursor")) last_poll_ = absl::ToUnixMillis(Now());
  // The library's own limit does not cover a body that is chunked or compressed.
  std::string body;
  bool fits = true;
  const auto take = [&](const char* data, size_t size) {
    return fits = std::ssize(body.append(data, size)) <= kMaxRequestBytes;
  };
  const bool has_body =
      request.has_header("Content-Length") || request.has_header("Transfer-Encoding");
  if (!has_body || request.is_multipart_form_data() || reader(take))
    return Api(BridgeFor(request), streams_)
        .Post(route.substr(kApi.size()), request, body, response);
  fits ? Refuse(Error(v1::ERROR_REASON_INVALID_REQUEST, "the body cannot be read"), response)
       : Refuse(Error(v1::ERROR_REASON_TOO_LARGE, "a request takes at most 32 MiB"), response, 413);
}

void WebServer::Health(httplib::Response& response) const {
  const auto daemon = RpcBridge(daemon_.channel, daemon_.own_secret)
                          .Call<v1::GetDaemonResponse>(v1::GetDaemonRequest());
  const std::string trouble = daemon.ok() ? daemon->storage_error() : MessageOf(daemon.status());
  response.status = trouble.empty() ? 200 : 503;
  response.set_content((trouble.empty() ? "ok" : trouble) + "\n", kText);
}

}  // namespace coppice

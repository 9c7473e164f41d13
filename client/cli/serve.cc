#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "base/errors.h"
#include "client/cli/commands.h"
#include "client/cli/signals.h"
#include "coppice/channel.h"
#include "server/rpc/daemon.h"
#include "server/web/web_server.h"

namespace coppice {
namespace {

class Server : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text("--db", "FILE", database_,
               "The database, created if it is missing. Default: coppice.db");
    flags.Address("--listen", listen_, absl::StrCat("For gRPC. Default: ", kDefaultAddress));
    flags.Address("--http", http_, "Also serve /healthz");
  }

  absl::StatusOr<int> Run() override {
    StopSignals signals;
    spdlog::set_pattern(kServiceLogPattern);
    ASSIGN_OR_RETURN(const auto daemon, Daemon::Start({.database = database_, .listen = listen_}));
    std::unique_ptr<WebServer> web;
    if (!http_.empty()) {
      ASSIGN_OR_RETURN(web, WebServer::Start(http_, [&] { return daemon->Health(); }));
      spdlog::info("serving HTTP on {}", web->address());
    }
    spdlog::info("serving {} on {}", database_, daemon->address());
    if (!RE2::FullMatch(listen_, R"((localhost|127\.[\d.]+|\[::1\]):\d+)")) {
      spdlog::warn(
          "{} is not loopback: whoever can reach it can read every problem, and run code on the "
          "workers",
          listen_);
    }
    while (signals.Wait(absl::InfiniteDuration()) == 0) {
    }
    spdlog::info("stopping");
    return kSuccess;
  }

 private:
  std::string database_ = "coppice.db";
  std::string listen_ = kDefaultAddress;
  std::string http_;
};

}  // namespace

CommandEntry ServeCommand() {
  return {"serve", "Run the daemon", "coppice serve --db searches.db --listen 127.0.0.1:7411",
          std::make_unique<Server>()};
}

}  // namespace coppice

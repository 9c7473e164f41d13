#include <spdlog/spdlog.h>

#include "base/errors.h"
#include "client/cli/commands.h"
#include "client/cli/service_log.h"
#include "client/cli/signals.h"
#include "client/cli/web_flags.h"
#include "coppice/channel.h"
#include "server/rpc/daemon.h"

namespace coppice {
namespace {

class Server : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text("--db", "FILE", database_,
               "The database, created if it is missing. Default: coppice.db");
    flags.Addresses(
        "--listen", listen_,
        absl::StrCat("For gRPC: HOST:PORT or unix:PATH, as often as you wish. Default: ",
                     kDefaultAddress));
    web_.Declare(flags, WebFlags::Usual::kOff);
    log_.Declare(flags);
  }

  absl::StatusOr<int> Run() override {
    StopSignals signals;
    log_.Start();
    if (listen_.empty()) listen_ = {kDefaultAddress};
    std::error_code ignored;
    const bool is_new = !fs::exists(database_, ignored);
    ASSIGN_OR_RETURN(
        const auto daemon,
        Daemon::Start({.database = database_, .listen = listen_, .exposure = web_.exposure()}));
    if (is_new) spdlog::info("created the database {}", database_);
    ASSIGN_OR_RETURN(const auto web, web_.Start(*daemon));
    if (web != nullptr) spdlog::info("serving HTTP on {}", web->address());
    for (const std::string& address : daemon->addresses())
      spdlog::info("serving {} on {}", database_, address);
    while (signals.Wait(absl::InfiniteDuration()) == 0) {
    }
    spdlog::info("stopping");
    return kSuccess;
  }

 private:
  std::string database_ = "coppice.db";
  std::vector<std::string> listen_;
  WebFlags web_;
  ServiceLog log_;
};

}  // namespace

CommandEntry ServeCommand() {
  return {"serve", "Run the daemon", "coppice serve --db searches.db --listen 127.0.0.1:7411",
          std::make_unique<Server>()};
}

}  // namespace coppice

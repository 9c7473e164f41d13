#include <spdlog/spdlog.h>

#include <cstdio>

#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/times.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/target.h"

namespace coppice {
namespace {

class Watcher : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Number("--after", after_, 0, std::numeric_limits<int64_t>::max(),
                 "Start after this cursor; 0 gives the whole history. Default: now");
    flags.Switch("--json", json_, "Print the events as JSON Lines");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    ASSIGN_OR_RETURN(const auto start,
                     session.client.Send(About<v1::GetSummaryRequest>(session.problem)));
    if (!json_) Print(SummaryText(start.summary()) + "\n");
    std::fflush(stdout);
    auto request = About<v1::StreamEventsRequest>(session.problem);
    request.set_follow(true);
    request.set_after_cursor(after_.value_or(start.cursor()));
    for (bool said_waiting = false;; absl::SleepFor(absl::Milliseconds(500))) {
      const absl::Status status =
          session.client.StreamEvents(request, {}, [&](const v1::Event& event) {
            request.set_after_cursor(event.cursor());
            said_waiting = false;
            Show(event);
          });
      if (status.ok()) return kSuccess;
      if (!absl::IsUnavailable(status) && !absl::IsCancelled(status)) return status;
      if (!std::exchange(said_waiting, true))
        spdlog::warn("waiting for the daemon: {}", MessageOf(status));
    }
  }

 private:
  void Show(const v1::Event& event) const {
    const std::string line = json_ ? ToJsonText(event) : EventText(event);
    if (line.empty()) return;
    Print(absl::StrCat(json_ ? ""
                             : absl::FormatTime("%H:%M:%S  ", FromProto(event.create_time()),
                                                absl::LocalTimeZone()),
                       line, "\n"));
    std::fflush(stdout);
  }

  Target target_;
  std::optional<int64_t> after_;
  bool json_ = false;
};

}  // namespace

CommandEntry WatchCommand() {
  return {"watch", "Follow a problem's events until it finishes",
          "coppice watch bin-packing --server 127.0.0.1:7411", std::make_unique<Watcher>()};
}

}  // namespace coppice

#include "client/cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/times.h"
#include "base/units.h"
#include "base/usage.h"
#include "client/cli/render.h"

namespace coppice {
namespace {

constexpr absl::Duration kPlainLineInterval = absl::Seconds(10);

// By the budget that is nearest to its end, at the pace so far.
std::string TimeLeft(const v1::Summary& summary) {
  const v1::Budget& budget = summary.budget();
  const v1::Usage& spent = summary.spent();
  const absl::Duration at_update = FromProto(summary.elapsed());
  const absl::Duration since =
      std::max(Now() - FromProto(summary.update_time()), absl::ZeroDuration());
  absl::Duration left =
      budget.has_time() ? FromProto(budget.time()) - at_update : absl::InfiniteDuration();
  const auto consider = [&](auto used, auto total) {
    if (used > 0 && total > 0)
      left =
          std::min(left, at_update * (static_cast<double>(total) / static_cast<double>(used) - 1));
  };
  consider(summary.counts().generated(), budget.candidates());
  consider(Tokens(spent), budget.tokens());
  consider(spent.cost_usd(), budget.cost_usd());
  const auto show = [](absl::Duration time) {
    return FormatSpan(absl::Trunc(time, absl::Seconds(1)));
  };
  const std::string so_far = show(std::max(at_update + since, absl::Seconds(1))) + " so far";
  return left == absl::InfiniteDuration()
             ? so_far
             : absl::StrCat(so_far, ", about ", show(std::max(left - since, absl::Seconds(1))),
                            " left");
}

}  // namespace

Progress::Progress()
    : terminal_(isatty(STDERR_FILENO) == 1 && Environment("TERM") != "dumb"),
      next_plain_line_(Now() + kPlainLineInterval) {}

Progress::~Progress() {
  const absl::MutexLock lock(&mutex_);
  live_.clear();
  Draw("");
}

void Progress::Note(const v1::Event& event) {
  if (!event.candidate_settled().best() && !event.has_warning() && !event.has_attempt_failed() &&
      !event.has_candidate_audited() && !event.has_round_started() && !event.has_decided())
    return;
  const std::string line = EventText(event);
  const absl::MutexLock lock(&mutex_);
  // Calls side by side fail alike.
  if (std::exchange(last_fault_, line) != line) Draw(line + "\n");
}

void Progress::Update(const v1::Summary& summary) {
  const std::string best = summary.has_best()
                               ? absl::StrCat("best ", FormatScore(summary.best().score()), " (#",
                                              summary.best().id(), ")")
                               : "nothing has passed yet";
  const std::string spend = SpendText(summary.spent());
  const std::string time =
      summary.state() == v1::PROBLEM_STATE_RUNNING ? TimeLeft(summary) : StateText(summary);
  const std::string waiting = WaitingRows(summary);
  const absl::MutexLock lock(&mutex_);
  if (terminal_) {
    const std::string live =
        absl::StrCat(best, "  ", Sparkline(summary), "\n", CountsText(summary), "\n", spend,
                     spend.empty() ? "" : "; ", time, "\n", waiting);
    if (std::exchange(live_, live) != live) Draw("");
  } else if (Now() >= next_plain_line_) {
    next_plain_line_ = Now() + kPlainLineInterval;
    Draw(absl::StrCat(CountsText(summary), "; ", best, "; ", spend, spend.empty() ? "" : "; ", time,
                      "\n", waiting));
  }
}

void Progress::Draw(const std::string& above) {
  // Up and erase. The live lines are drawn with wrapping off, so that each takes one row.
  std::string text =
      absl::StrCat(lines_drawn_ > 0 ? absl::StrCat("\r\x1b[", lines_drawn_, "A\x1b[J") : "", above);
  if (!live_.empty()) absl::StrAppend(&text, "\x1b[?7l", live_, "\x1b[?7h");
  lines_drawn_ = static_cast<int>(std::ranges::count(live_, '\n'));
  std::fputs(text.c_str(), stderr);
}

}  // namespace coppice

#include "client/worker/models/dialogue.h"

#include "base/failure.h"
#include "base/times.h"
#include "base/usage.h"

namespace coppice {
namespace {

constexpr int kMostTries = 6;
constexpr absl::Duration kLongestPause = absl::Minutes(2);

}  // namespace

absl::StatusOr<ChatAnswer> Dialogue::Say(const std::vector<ChatMessage>& messages,
                                         const Tools& tools) {
  const bool first = Tokens(spent_) == 0;
  const ChatAnswer stopped = {MakeFault(v1::FAULT_KIND_TRANSIENT, "its worker was stopped")};
  for (int tries = 1;; ++tries) {
    auto answer = Ask(model_, messages, endpoint_, timeout_, stop_, tools);
    if (!answer.ok()) return first ? answer : stopped;
    AddUsage(spent_, answer->usage);
    if (!answer->fault) last_ = answer->usage;
    if (!answer->fault || first || tries == kMostTries) return answer;
    const v1::Fault& fault = *answer->fault;
    const absl::Duration pause =
        std::max(FromProto(fault.retry_after()), absl::Milliseconds(250) * (1 << tries));
    if (fault.kind() == v1::FAULT_KIND_FATAL || fault.kind() == v1::FAULT_KIND_REJECTED ||
        pause > kLongestPause)
      return answer;
    if (!Sleep(pause, stop_)) return stopped;
  }
}

bool Dialogue::CanAfford(int calls) const {
  v1::Usage total = spent_;
  AddUsage(total, last_, int64_t{2} * calls);
  return (!allowance_.has_tokens() || Tokens(total) <= allowance_.tokens()) &&
         (!allowance_.has_cost_usd() || total.cost_usd() <= allowance_.cost_usd());
}

}  // namespace coppice

#include "client/worker/models/dialogue.h"

#include "base/failure.h"
#include "base/models/prices.h"
#include "base/times.h"
#include "base/usage.h"
#include "client/worker/models/http_fault.h"

namespace coppice {
namespace {

constexpr int kMostTries = 6;
constexpr absl::Duration kLongestPause = absl::Minutes(2);

}  // namespace

absl::StatusOr<ChatAnswer> Dialogue::Say(const std::vector<ChatMessage>& messages,
                                         const Tools& tools) {
  const bool first = Tokens(spent_) == 0;
  const ChatAnswer stopped = {MakeFault(v1::FAULT_KIND_TRANSIENT, "its worker was stopped")};
  const int64_t prompt_tokens = MostPromptTokens(messages, tools);
  for (int tries = 1;; ++tries) {
    const int64_t limit = AffordableLimit(model_, prompt_tokens, Left());
    if (!first && limit == 0 && !CanAfford(0))
      return ChatAnswer{MakeFault(v1::FAULT_KIND_REJECTED, "its share of the budget is used up")};
    auto answer = AskWithin(limit, model_, messages, tools, context_, timeout_);
    if (!answer.ok() && first) return answer;
    if (!answer.ok()) {
      if (!absl::IsCancelled(answer.status())) return ChatAnswer{FaultOf(answer.status())};
      CountCutOff(last_, limit);
      return stopped;
    }
    if (answer->maybe_billed && (limit > 0 || !first)) {
      CountCutOff(answer->usage, limit);
      answer->maybe_billed = false;
    } else {
      AddUsage(spent_, answer->usage);
    }
    if (!answer->fault) {
      last_ = answer->usage;
      last_prompt_bytes_ = PromptBytes(messages, tools);
    }
    if (!answer->fault || first || tries == kMostTries) return answer;
    const v1::Fault& fault = *answer->fault;
    const absl::Duration pause =
        std::max(FromProto(fault.retry_after()), absl::Milliseconds(250) * (1 << tries));
    if (fault.kind() == v1::FAULT_KIND_FATAL || fault.kind() == v1::FAULT_KIND_REJECTED ||
        pause > kLongestPause)
      return answer;
    if (!Sleep(pause, context_.stop)) return stopped;
  }
}

bool Dialogue::CanAfford(int calls) const {
  v1::Usage wanted;
  AddUsage(wanted, last_, int64_t{2} * calls);
  const v1::Budget left = Left();
  return (!left.has_tokens() || Tokens(wanted) <= left.tokens()) &&
         (!left.has_cost_usd() || wanted.cost_usd() <= left.cost_usd());
}

v1::Budget Dialogue::Left() const {
  v1::Budget left = context_.allowance;
  if (left.has_tokens()) left.set_tokens(left.tokens() - Tokens(spent_));
  if (left.has_cost_usd()) left.set_cost_usd(left.cost_usd() - spent_.cost_usd());
  return left;
}

// An agent's prompt is its last one, which the provider has counted, and what has been added since.
int64_t Dialogue::MostPromptTokens(const std::vector<ChatMessage>& messages,
                                   const Tools& tools) const {
  const int64_t bytes = PromptBytes(messages, tools);
  if (tools.list.empty() || last_prompt_bytes_ == 0 || last_.estimated()) return bytes;
  return Tokens(last_) + bytes - last_prompt_bytes_;
}

// Under an allowance it counts as if it had written all that it might, and otherwise as the call
// before it.
void Dialogue::CountCutOff(v1::Usage seen, int64_t limit) {
  RaiseTo(seen, context_.allowance.ByteSizeLong() > 0 && limit > 0
                    ? WorstCase(model_, seen.input_tokens(), limit, Now())
                    : last_);
  seen.set_estimated(true);
  AddUsage(spent_, seen);
}

}  // namespace coppice

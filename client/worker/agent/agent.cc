#include "client/worker/agent/agent.h"

#include "base/errors.h"
#include "base/failure.h"
#include "base/text.h"

namespace coppice {
namespace {

constexpr size_t kMostCallsAtOnce = 16;
// Keeps a report of 200 steps within its limit.
constexpr size_t kBytesKeptOfEach = 2500;

absl::Status UseTools(const ChatAnswer& answer, const Toolbox& toolbox,
                      std::vector<ChatMessage>& messages, v1::Transcript& transcript) {
  const size_t room =
      std::max(kBytesKeptOfEach, kMostCallsAtOnce * kBytesKeptOfEach / answer.calls.size());
  messages.push_back(answer.turn);
  for (size_t i = 0; i < answer.calls.size(); ++i) {
    const ToolCall& call = answer.calls[i];
    messages.push_back({"tool", "Error: too many calls at once.", call.id});
    if (i >= kMostCallsAtOnce) continue;
    ASSIGN_OR_RETURN(messages.back().text, toolbox.Use(call));
    v1::TranscriptStep& step = *transcript.add_steps();
    if (i == 0) step.set_said(HeadAndTail(answer.text, room));
    step.set_tool(std::string(Head(call.name, kMaxNameBytes)));
    step.set_arguments(HeadAndTail(call.arguments, room));
    step.set_result(HeadAndTail(messages.back().text, room));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ChatAnswer> WorkWithTools(Dialogue& dialogue, const Toolbox& toolbox,
                                         std::vector<ChatMessage> messages, int steps,
                                         v1::Transcript& transcript) {
  for (int step = 1;; ++step) {
    const bool last = step == steps || !dialogue.CanAfford(2);
    if (last && step > 1)
      messages.push_back({"user", "This is your last turn. Give your final answer now."});
    ASSIGN_OR_RETURN(ChatAnswer answer,
                     dialogue.Say(messages, {toolbox.tools(), last && step > 1}));
    // The arguments of a call that was cut off are not whole.
    if (answer.fault || answer.calls.empty() || answer.truncated) return answer;
    const absl::Status used = UseTools(answer, toolbox, messages, transcript);
    if (!used.ok())
      answer.fault =
          MakeFault(absl::IsCancelled(used) ? v1::FAULT_KIND_TRANSIENT : v1::FAULT_KIND_FATAL,
                    ToUtf8(used.message()));
    if (last || answer.fault || !dialogue.CanAfford(1)) return answer;
  }
}

}  // namespace coppice

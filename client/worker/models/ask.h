#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "base/times.h"
#include "client/worker/models/chat.h"
#include "client/worker/models/endpoint.h"
#include "coppice/v1/worker_service.pb.h"

namespace coppice {

// One call, once the model's limits let it start. Its output is limited to what the allowance pays
// for, and with too little it is rejected. A provider's failure is the answer's fault, which names
// the URL. An error is CANCELLED when it was stopped, and FAILED_PRECONDITION when there is no key.
absl::StatusOr<ChatAnswer> Ask(const v1::Model& model, const std::vector<ChatMessage>& messages,
                               const CallContext& context,
                               absl::Duration timeout = absl::InfiniteDuration());

// The same with tools, and with the limit that `AffordableLimit` gave.
absl::StatusOr<ChatAnswer> AskWithin(int64_t limit, const v1::Model& model,
                                     const std::vector<ChatMessage>& messages, const Tools& tools,
                                     const CallContext& context, absl::Duration timeout);

// The limit on the output of a call, with which it cannot cost more than `allowance`. It is 0, for
// none, where `OutputLimit` is, and where neither the problem, the API nor an allowance needs one.
int64_t AffordableLimit(const v1::Model& model, int64_t prompt_tokens, const v1::Budget& allowance);

// Holds the answer's usage, and its fault if it has one.
v1::ReportResultRequest ReportOfCall(const ChatAnswer& answer);
// Why the model did not finish its answer: it was cut off, or declined. Otherwise nothing.
std::optional<v1::Failure> Unfinished(const ChatAnswer& answer);

// Of a generator, a stage or a judge.
template <typename Settings>
absl::Duration TimeoutOf(const Settings& settings) {
  return settings.has_timeout() ? FromProto(settings.timeout()) : absl::InfiniteDuration();
}

}  // namespace coppice

#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/support/sync_stream.h>

#include <stop_token>
#include <string>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/times.h"
#include "base/wire/status.h"
#include "base/wire/transport.h"
#include "coppice/channel.h"

// How the clients make a call.
namespace coppice {

struct CallOptions {
  absl::Duration timeout = absl::InfiniteDuration();
  // Wait for a daemon that is down, rather than fail at once.
  bool wait_for_daemon = false;
  std::stop_token stop;
};

class Call {
 public:
  Call(const Channel& channel, const CallOptions& options)
      : channel_(channel), on_stop_(options.stop, [this] { context_.TryCancel(); }) {
    Authorize(context_, channel.token);
    if (options.timeout != absl::InfiniteDuration())
      context_.set_deadline(absl::ToChronoTime(absl::Now() + options.timeout));
    context_.set_wait_for_ready(options.wait_for_daemon);
  }

  grpc::ClientContext* context() { return &context_; }

  // A daemon that cannot be reached, or does not answer in time, is UNAVAILABLE.
  absl::Status Conclude(const grpc::Status& wire) const {
    absl::Status status = FromWire(wire);
    if (absl::IsUnauthenticated(status) && channel_.token.empty())
      return Error(ReasonOf(status), status.message(), ": give --token-file, or set COPPICE_TOKEN");
    if (ReasonOf(status) != v1::ERROR_REASON_UNSPECIFIED ||
        !(absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)))
      return status;
    const bool hung_up = absl::StrContains(status.message(), "Socket closed") ||
                         absl::StrContains(status.message(), "andshake") ||
                         absl::StrContains(status.message(), "Peer name");
    return absl::UnavailableError(absl::StrCat(
        "no daemon answers at ", channel_.address, " (", status.message(), ")",
        hung_up ? ". If one is up, see that --tls-ca, --tls-cert and the host's name fit its TLS"
                : ""));
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Unary(Stub& stub,
                                 grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                              Response*),
                                 const Request& request) {
    Response response;
    RETURN_IF_ERROR(Conclude((stub.*method)(&context_, request, &response)));
    return response;
  }

  // Hands each message to `take`, whose first error ends the call.
  template <typename Response, typename Take>
  absl::Status Drain(std::unique_ptr<grpc::ClientReader<Response>> stream, const Take& take) {
    absl::Status taken;
    for (Response response; taken.ok() && stream->Read(&response);) taken = take(response);
    if (!taken.ok()) context_.TryCancel();
    taken.Update(Conclude(stream->Finish()));
    return taken;
  }

 private:
  const Channel& channel_;
  grpc::ClientContext context_;
  std::stop_callback<std::function<void()>> on_stop_;
};

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }
template <typename Value>
const absl::Status& StatusOf(const absl::StatusOr<Value>& outcome) {
  return outcome.status();
}

// Gives `attempt` a new `Call` for as long as the token is over its rate, up to a minute.
template <typename Attempt>
auto WithinRate(const Channel& channel, const CallOptions& options, const Attempt& attempt) {
  for (const absl::Time limit = Now() + absl::Minutes(1);;) {
    Call call(channel, options);
    auto outcome = attempt(call);
    if (ReasonOf(StatusOf(outcome)) != v1::ERROR_REASON_RATE_LIMITED || Now() > limit ||
        !Sleep(absl::Milliseconds(100), options.stop))
      return outcome;
  }
}

}  // namespace coppice

#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/support/channel_arguments.h>

#include <string>

// The gRPC settings on which the two ends must agree.
namespace coppice {

// Both ends ping this often, so that each notices when the other has vanished.
inline constexpr int kKeepaliveMillis = 20'000;

// Sends gRPC's own log lines to our debug log: their causes reach users as our errors.
void SetUpTransport();

grpc::ChannelArguments ClientArguments();

// Has the call carry a token's secret. What is no secret is left out, as gRPC would abort on it.
void Authorize(grpc::ClientContext& context, const std::string& secret);

}  // namespace coppice

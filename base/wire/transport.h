#pragma once

#include <grpcpp/support/channel_arguments.h>

// The gRPC settings on which the two ends must agree.
namespace coppice {

// Both ends ping this often, so that each notices when the other has vanished.
inline constexpr int kKeepaliveMillis = 20'000;

// Sends gRPC's own log lines to our debug log: their causes reach users as our errors.
void SetUpTransport();

grpc::ChannelArguments ClientArguments();

}  // namespace coppice

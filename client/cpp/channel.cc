#include "coppice/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "base/wire/transport.h"

namespace coppice {

Channel Channel::Dial(const std::string& address) {
  SetUpTransport();
  return {grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), ClientArguments()),
          address};
}

}  // namespace coppice

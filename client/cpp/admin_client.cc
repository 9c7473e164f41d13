#include "coppice/admin_client.h"

#include <fcntl.h>
#include <grpcpp/channel.h>

#include "base/files.h"
#include "client/cpp/calls.h"
#include "coppice/v1/admin_service.grpc.pb.h"

namespace coppice {

struct AdminClient::Stub {
  v1::AdminService::Stub calls;
};

AdminClient::AdminClient(const Channel& channel)
    : channel_(channel), stub_(std::make_shared<Stub>(v1::AdminService::Stub(channel.grpc))) {}

#define COPPICE_UNARY(Name)                                                                      \
  absl::StatusOr<v1::Name##Response> AdminClient::Send(const v1::Name##Request& request) const { \
    return WithinRate(channel_, {}, [&](Call& call) {                                            \
      return call.Unary(stub_->calls, &v1::AdminService::Stub::Name, request);                   \
    });                                                                                          \
  }
COPPICE_UNARY(CreateToken)
COPPICE_UNARY(ListTokens)
COPPICE_UNARY(RevokeToken)
COPPICE_UNARY(CheckDatabase)
COPPICE_UNARY(DeleteProblem)
#undef COPPICE_UNARY

absl::Status AdminClient::Backup(const v1::BackupRequest& request, const fs::path& path) const {
  return ReplaceFileBy(path, kOwnerOnly, [&](const Fd& file, const fs::path&) {
    return WithinRate(channel_, {}, [&](Call& call) {
      return call.Drain(
          stub_->calls.Backup(call.context(), request),
          [&](const v1::BackupResponse& chunk) { return WriteAll(file, chunk.data()); });
    });
  });
}

absl::StatusOr<v1::ImportProblemResponse> AdminClient::Import(const fs::path& path) const {
  return WithinRate(channel_, {}, [&](Call& call) -> absl::StatusOr<v1::ImportProblemResponse> {
    ASSIGN_OR_RETURN(const Fd file, Open(path, O_RDONLY));
    v1::ImportProblemResponse response;
    const auto stream = stub_->calls.ImportProblem(call.context(), &response);
    const absl::Status read = ReadChunks(file, [&](absl::string_view data) {
      v1::ImportProblemRequest chunk;
      chunk.set_data(data.data(), data.size());
      return stream->Write(chunk) ? absl::OkStatus() : absl::CancelledError();
    });
    if (!read.ok() && !absl::IsCancelled(read)) {
      call.context()->TryCancel();
      stream->Finish();
      return read;
    }
    stream->WritesDone();
    RETURN_IF_ERROR(call.Conclude(stream->Finish()));
    return response;
  });
}

}  // namespace coppice

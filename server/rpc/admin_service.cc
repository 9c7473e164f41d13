#include <fcntl.h>

#include "base/problem/validate.h"
#include "base/secret.h"
#include "coppice/v1/admin_service.grpc.pb.h"
#include "server/access/tokens.h"
#include "server/rpc/services.h"
#include "storage/invariants.h"

namespace coppice {
namespace {

using grpc::ServerContext;
using grpc::Status;

// The file's one problem, held to the rules of one that is submitted.
absl::StatusOr<stored::Progress> Vet(storage::Reader& file) {
  const v1::CheckDatabaseResponse found = storage::CheckInvariants(file);
  if (!found.defects().empty())
    return Error(v1::ERROR_REASON_INVALID_REQUEST, "the file is damaged: ", found.defects(0));
  RETURN_IF_ERROR(Require(found.problem_count() == 1, "the file holds ", found.problem_count(),
                          " problems, not one"));
  stored::Progress progress;
  file.VisitProgress(0, [&](stored::Progress only) {
    progress = std::move(only);
    return false;
  });
  for (int64_t revision = 1; revision <= progress.revision(); ++revision)
    RETURN_IF_ERROR(Validate(file.GetProblem(progress.problem_id(), revision)));
  return progress;
}

class AdminService final : public v1::AdminService::Service {
 public:
  explicit AdminService(Backend& backend) : backend_(backend) {}

  Status CreateToken(ServerContext* context, const v1::CreateTokenRequest* request,
                     v1::CreateTokenResponse* response) override {
    return Serve(backend_, *context, Right::kAdminister, [&](const Caller&) {
      v1::CreateTokenRequest own = *request;
      if (own.secret().empty()) own.set_secret(NewSecret());
      response->set_secret(own.secret());
      return ChangeToken(*response->mutable_token(), [&](Core& core) {
        return coppice::CreateToken(core.journal(), own, core.now());
      });
    });
  }

  Status RevokeToken(ServerContext* context, const v1::RevokeTokenRequest* request,
                     v1::RevokeTokenResponse* response) override {
    return Serve(backend_, *context, Right::kAdminister, [&](const Caller&) {
      return ChangeToken(*response->mutable_token(), [&](Core& core) {
        return coppice::RevokeToken(core.journal(), request->name(), core.now());
      });
    });
  }

  Status ListTokens(ServerContext* context, const v1::ListTokensRequest* /*request*/,
                    v1::ListTokensResponse* response) override {
    return Inspect(*context, [&](storage::Reader& reader) {
      for (const storage::HashedToken& each : reader.Tokens()) *response->add_tokens() = each.token;
    });
  }

  Status CheckDatabase(ServerContext* context, const v1::CheckDatabaseRequest* /*request*/,
                       v1::CheckDatabaseResponse* response) override {
    return Inspect(*context,
                   [&](storage::Reader& reader) { *response = storage::CheckInvariants(reader); });
  }

  // Through a file, so that a slow caller holds no transaction open.
  Status Backup(ServerContext* context, const v1::BackupRequest* request,
                grpc::ServerWriter<v1::BackupResponse>* stream) override {
    return Serve(backend_, *context, Right::kAdminister, [&](const Caller&) -> absl::Status {
      ASSIGN_OR_RETURN(const TempFolder folder, backend_.database.MakeScratch());
      const fs::path path = folder.path() / "backup.db";
      RETURN_IF_ERROR(backend_.database.CopyTo(path, request->problem()));
      ASSIGN_OR_RETURN(const Fd file, Open(path, O_RDONLY));
      return ReadChunks(file, [&](absl::string_view data) {
        v1::BackupResponse chunk;
        chunk.set_data(data.data(), data.size());
        return stream->Write(chunk) ? absl::OkStatus() : absl::CancelledError();
      });
    });
  }

  Status ImportProblem(ServerContext* context, grpc::ServerReader<v1::ImportProblemRequest>* stream,
                       v1::ImportProblemResponse* response) override {
    return Serve(backend_, *context, Right::kAdminister, [&](const Caller&) -> absl::Status {
      RETURN_IF_ERROR(backend_.Writable());
      ASSIGN_OR_RETURN(const TempFolder folder, backend_.database.MakeScratch());
      const fs::path path = folder.path() / "import.db";
      {
        ASSIGN_OR_RETURN(const Fd file, Open(path, O_WRONLY | O_CREAT));
        for (v1::ImportProblemRequest chunk; stream->Read(&chunk);)
          RETURN_IF_ERROR(WriteAll(file, chunk.data()));
      }
      if (context->IsCancelled()) return absl::CancelledError();
      return Import(path, *response->mutable_summary());
    });
  }

  Status DeleteProblem(ServerContext* context, const v1::DeleteProblemRequest* request,
                       v1::DeleteProblemResponse* response) override {
    return Serve(backend_, *context, Right::kChange, [&](const Caller& caller) {
      RETURN_IF_ERROR(backend_.Writable());
      int64_t before = 0;
      RETURN_IF_ERROR(backend_.engine->Call([&](Core& core) {
        RETURN_IF_ERROR(caller.RequireProblem(core.journal(), request->problem()));
        before = core.journal().SizeBytes();
        return core.Delete(request->problem());
      }));
      for (bool sweeping = true; sweeping;) {
        RETURN_IF_ERROR(backend_.engine->Call([&](Core& core) {
          sweeping = core.sweeping();
          response->set_freed_bytes(std::max<int64_t>(before - core.journal().SizeBytes(), 0));
          return absl::OkStatus();
        }));
      }
      return absl::OkStatus();
    });
  }

 private:
  Status Inspect(ServerContext& context, absl::FunctionRef<void(storage::Reader&)> read) {
    return Serve(backend_, context, Right::kAdminister, [&](const Caller&) {
      return backend_.database.Read([&](storage::Reader& reader) {
        read(reader);
        return absl::OkStatus();
      });
    });
  }

  absl::Status ChangeToken(v1::Token& token,
                           absl::FunctionRef<absl::StatusOr<v1::Token>(Core&)> change) {
    RETURN_IF_ERROR(backend_.Writable());
    RETURN_IF_ERROR(backend_.engine->Call([&](Core& core) -> absl::Status {
      ASSIGN_OR_RETURN(token, change(core));
      return absl::OkStatus();
    }));
    RETURN_IF_ERROR(backend_.guard.Reload());
    // Or a poll that waits would still get a task. Those from before the first token have no name.
    return backend_.engine->Call([&](Core& core) {
      core.Forget(token.name());
      core.Forget("");
      return absl::OkStatus();
    });
  }

  absl::Status Import(const fs::path& path, v1::Summary& summary) {
    // To write, which brings an older format up to date.
    const auto file = storage::Database::OpenToWrite(path);
    RETURN_IF_ERROR(Require(file.ok(), "the file cannot be opened: ", file.status().message()));
    return (*file)->Read([&](storage::Reader& source) -> absl::Status {
      ASSIGN_OR_RETURN(const stored::Progress progress, Vet(source));
      return backend_.engine->Call([&](Core& core) -> absl::Status {
        ASSIGN_OR_RETURN(summary, core.Import(source, progress));
        return absl::OkStatus();
      });
    });
  }

  Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAdminService(Backend& backend) {
  return std::make_unique<AdminService>(backend);
}

}  // namespace coppice

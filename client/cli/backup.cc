#include "base/errors.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/target.h"
#include "coppice/admin_client.h"
#include "storage/database.h"

namespace coppice {
namespace {

class Archiver : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("FILE", file_, "The copy, which is a database like any other");
    flags.Filled("--problem", "NAME", *request_.mutable_problem(),
                 "Only this problem, and no token: for `coppice import`");
    flags.Switch("--force", force_, "Take the place of a file of that name");
    target_.DeclarePlace(flags);
  }

  absl::StatusOr<int> Run() override {
    RETURN_IF_ERROR(CheckPlace());
    ASSIGN_OR_RETURN(const Session session, target_.Connect());
    if (session.own_daemon == nullptr) {
      RETURN_IF_ERROR(AdminClient(session.channel).Backup(request_, file_));
    } else {
      // Directly, which needs no room beside the database.
      if (RealPath(file_) == RealPath(session.database))
        return absl::InvalidArgumentError(file_ + " is the database itself");
      ASSIGN_OR_RETURN(const auto database, storage::Database::OpenToRead(session.database));
      RETURN_IF_ERROR(database->CopyTo(file_, request_.problem()));
    }
    std::error_code ignored;
    Print(absl::StrCat(file_, ": ", FormatSize(static_cast<int64_t>(fs::file_size(file_, ignored))),
                       "\n"));
    return kSuccess;
  }

 private:
  absl::Status CheckPlace() const {
    std::error_code error;
    const fs::path real = RealPath(file_);
    for (const char* ending : {"-wal", "-shm", "-journal", ".lock"}) {
      if (real.native().ends_with(ending))
        return absl::InvalidArgumentError(
            absl::StrCat("a name that ends in `", ending, "` is for a part of a database"));
    }
    if (!fs::is_directory(real.parent_path(), error))
      return absl::InvalidArgumentError("there is no folder " + real.parent_path().string());
    if (file_ == "-" || (fs::exists(file_, error) && !fs::is_regular_file(file_, error)))
      return absl::InvalidArgumentError(file_ + " is not a file; name one to write");
    if (fs::exists(file_, error) && !force_)
      return absl::InvalidArgumentError(file_ + " exists; --force takes its place");
    // SQLite would apply that log to the copy.
    if (const std::string log = real.string() + "-wal";
        fs::exists(log, error) && fs::file_size(log, error) > 0)
      return absl::InvalidArgumentError(log +
                                        " belongs to a database that is in use, or was not "
                                        "closed; choose another name");
    if (fs::exists(file_ + ".lock", error) &&
        absl::IsAlreadyExists(LockFile(file_ + ".lock").status()))
      return absl::InvalidArgumentError(file_ + " is a database that is in use");
    return absl::OkStatus();
  }

  Target target_;
  v1::BackupRequest request_;
  std::string file_;
  bool force_ = false;
};

}  // namespace

CommandEntry BackupCommand() {
  return {"backup", "Copy a database, or one problem, while the searches go on",
          "coppice backup searches-monday.db --server 127.0.0.1:7411",
          std::make_unique<Archiver>()};
}

}  // namespace coppice

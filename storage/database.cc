#include "storage/database.h"

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <map>

#include "absl/cleanup/cleanup.h"
#include "base/errors.h"
#include "base/limits.h"
#include "storage/schema.h"

namespace coppice::storage {
namespace {

constexpr size_t kMaxIdleReaders = 8;

absl::Status Catching(absl::FunctionRef<absl::Status()> work) {
  try {
    return work();
  } catch (const StorageError& error) {
    return Error(v1::ERROR_REASON_STORAGE_FAILED, error.what());
  }
}

// SQLite's write-ahead log needs shared memory and locks that these do not give.
absl::Status RefuseNetworkFileSystem(const fs::path& path) {
  static const std::map<uint32_t, absl::string_view> kNames = {
      {0x6969, "NFS"},        {0x517B, "SMB"},      {0xFE534D42, "SMB"},    {0xFF534D42, "CIFS"},
      {0x0BD00BD0, "Lustre"}, {0x47504653, "GPFS"}, {0x19830326, "BeeGFS"}, {0x00C36400, "Ceph"},
      {0x5346414F, "AFS"},    {0x01021997, "9P"}};
  struct statfs about {};
  if (statfs(path.parent_path().c_str(), &about) != 0)
    return SystemError(path.parent_path().string());
  const auto found = kNames.find(static_cast<uint32_t>(about.f_type));
  if (found == kNames.end()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(path.string(), " is on ", found->second,
                   ", a network file system, where SQLite cannot keep its promises; give --db a "
                   "path on a local disk"));
}

// SQLite would throw such a log away if the file were empty, and else apply it. A file that has a
// log says so in its header, which a backup does not.
absl::Status RefuseForeignLog(const fs::path& path) {
  constexpr off_t kWriteVersionAt = 18;
  const std::string log = path.string() + "-wal";
  std::error_code error;
  if (fs::file_size(log, error) == 0 || error || !fs::exists(path, error)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Fd file, Open(path, O_RDONLY));
  char version = 0;
  if (pread(file.get(), &version, 1, kWriteVersionAt) == 1 && version == 2) return absl::OkStatus();
  return Error(
      v1::ERROR_REASON_STORAGE_FAILED, path.string(),
      " has been emptied or replaced since its log was written. If you meant that, remove ", log);
}

// Through a connection that cannot write, so that a refused file is left as it was.
int64_t PeekAtVersion(const fs::path& path) {
  Connection connection(path, Connection::Mode::kRead);
  return SchemaVersion(connection, Migrations().size());
}

constexpr char kWriterSettings[] = R"sql(
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA wal_autocheckpoint = 2000;
  PRAGMA journal_size_limit = 67108864;
  PRAGMA cache_size = -16384;
)sql";

// Only a file that is still empty takes it.
constexpr char kShrinkable[] = "PRAGMA auto_vacuum = INCREMENTAL";

void Extract(Reader& source, int64_t problem, const fs::path& empty_file) {
  Connection connection(empty_file, Connection::Mode::kWrite);
  connection.RunScript(absl::StrCat(kShrinkable, "; PRAGMA journal_mode = OFF"));
  Migrate(connection, Migrations());
  connection.Run("BEGIN");
  Journal(connection).CopyProblem(source, problem, 0);
  connection.Run("COMMIT");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::OpenToWrite(const fs::path& path) {
  const fs::path real = RealPath(path);
  std::error_code ignored;
  if (fs::is_directory(real, ignored))
    return absl::FailedPreconditionError(path.string() + " is a folder, not a database file");
  RETURN_IF_ERROR(MakeFolders(real.parent_path()));
  RETURN_IF_ERROR(RefuseNetworkFileSystem(real));
  // Not the database itself: closing any descriptor of that would drop SQLite's own locks.
  auto lock = LockFile(real.string() + ".lock");
  if (absl::IsAlreadyExists(lock.status())) {
    return absl::AlreadyExistsError(
        absl::StrCat("the database ", path.string(), " is in use by another coppice"));
  }
  RETURN_IF_ERROR(lock.status());

  std::unique_ptr<Database> database(new Database(path));
  database->lock_ = *std::move(lock);
  RETURN_IF_ERROR(RefuseForeignLog(real));
  RemoveTree(database->scratch());
  // It holds holdouts and the secrets of leases. SQLite gives its log the same mode.
  if (!fs::exists(real, ignored)) RETURN_IF_ERROR(Open(real, O_CREAT, kOwnerOnly).status());
  RETURN_IF_ERROR(Catching([&] {
    // A hot rollback journal is left only by a crash during creation, and only a writer can clear
    // it.
    if (fs::exists(real, ignored) && !fs::exists(real.string() + "-journal", ignored))
      PeekAtVersion(path);
    database->writer_ = std::make_unique<Connection>(path, Connection::Mode::kWrite);
    if (SchemaVersion(*database->writer_, Migrations().size()) == 0)
      database->writer_->RunScript(kShrinkable);
    database->writer_->RunScript(kWriterSettings);
    Migrate(*database->writer_, Migrations());
    return absl::OkStatus();
  }));
  database->journal_ = std::make_unique<Journal>(*database->writer_);
  RETURN_IF_ERROR(database->Write([&] { database->journal().DiscardUnfinishedBlobs(); }));
  return database;
}

absl::StatusOr<std::unique_ptr<Database>> Database::OpenToRead(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored))
    return absl::NotFoundError("there is no database " + path.string());
  RETURN_IF_ERROR(Catching([&] {
    // Even a reader would remove the log of a file with no bytes.
    const int64_t version = fs::is_empty(path, ignored) ? 0 : PeekAtVersion(path);
    if (version == std::ssize(Migrations())) return absl::OkStatus();
    if (version == 0) return Error(v1::ERROR_REASON_STORAGE_FAILED, path.string(), " is empty");
    return absl::FailedPreconditionError(
        path.string() + " has an older format; `coppice serve --db` on it brings it up to date");
  }));
  return std::unique_ptr<Database>(new Database(path));
}

Database::~Database() {
  if (lock_) RemoveTree(scratch());
}

absl::Status Database::Read(absl::FunctionRef<absl::Status(Reader&)> query) {
  std::unique_ptr<Connection> connection;
  {
    const absl::MutexLock lock(&mutex_);
    if (!idle_readers_.empty()) {
      connection = std::move(idle_readers_.back());
      idle_readers_.pop_back();
    }
  }
  return Catching([&] {
    if (connection == nullptr)
      connection = std::make_unique<Connection>(path_, Connection::Mode::kRead);
    connection->Run("BEGIN");
    Reader reader(*connection);
    absl::Status status = query(reader);
    connection->Run("ROLLBACK");
    const absl::MutexLock lock(&mutex_);
    if (idle_readers_.size() < kMaxIdleReaders) idle_readers_.push_back(std::move(connection));
    return status;
  });
}

absl::Status Database::Write(absl::FunctionRef<void()> change) {
  const absl::Cleanup rollback = [&] { writer_->Rollback(); };
  return Catching([&] {
    writer_->Run("BEGIN IMMEDIATE");
    change();
    writer_->Run("COMMIT");
    // The file shrinks only as the log is folded into it.
    if (journal_->TakeSwept()) writer_->Run("PRAGMA wal_checkpoint(TRUNCATE)");
    return absl::OkStatus();
  });
}

absl::Status Database::Probe() {
  RETURN_IF_ERROR(
      Write([&] { writer_->Run("REPLACE INTO chunks VALUES (0, 0, randomblob(?))", kMiB); }));
  return Write([&] { journal_->DiscardBlob(0); });
}

absl::Status Database::CopyTo(const fs::path& target, const std::string& problem) {
  if (problem.empty()) {
    return Catching([&] {
      Connection(path_, Connection::Mode::kRead).CopyTo(target);
      return absl::OkStatus();
    });
  }
  return Read([&](Reader& reader) -> absl::Status {
    ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(problem));
    return ReplaceFileBy(target, kOwnerOnly, [&](const Fd&, const fs::path& draft) {
      Extract(reader, progress.problem_id(), draft);
      return absl::OkStatus();
    });
  });
}

absl::StatusOr<TempFolder> Database::MakeScratch() const {
  RETURN_IF_ERROR(MakeFolders(scratch()));
  return TempFolder::Create(scratch());
}

}  // namespace coppice::storage

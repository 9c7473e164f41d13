#include "storage/sqlite.h"

#include <sqlite3.h>

#include <system_error>

#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace coppice::storage {
namespace {

void Recycle(sqlite3_stmt* statement) {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

// Before its first use. To count its memory, SQLite would take one lock for all threads.
[[maybe_unused]] const int kUncounted = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

// SQLite takes a null pointer for NULL, and an empty view may have one.
const char* DataOf(absl::string_view view) { return view.empty() ? "" : view.data(); }

}  // namespace

Rows::Rows(const Connection& connection, sqlite3_stmt* statement)
    : connection_(connection), statement_(statement, Recycle) {}

bool Rows::Next() {
  const int code = sqlite3_step(statement_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) connection_.Check(code);
  return code == SQLITE_ROW;
}

int64_t Rows::Integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

double Rows::Real(int column) const { return sqlite3_column_double(statement_.get(), column); }

absl::string_view Rows::View(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Rows::ParseInto(int column, google::protobuf::MessageLite& message) const {
  const absl::string_view bytes = View(column);
  if (!message.ParseFromArray(DataOf(bytes), static_cast<int>(bytes.size()))) {
    throw StorageError(absl::StrCat(connection_.path().string(), ": a stored ",
                                    message.GetTypeName(), " is damaged"));
  }
}

void Rows::Bind(int index, int64_t value) {
  connection_.Check(sqlite3_bind_int64(statement_.get(), index, value));
}

void Rows::Bind(int index, double value) {
  connection_.Check(sqlite3_bind_double(statement_.get(), index, value));
}

void Rows::Bind(int index, absl::string_view text) {
  connection_.Check(sqlite3_bind_text64(statement_.get(), index, DataOf(text), text.size(),
                                        SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Rows::Bind(int index, Bytes bytes) {
  connection_.Check(sqlite3_bind_blob64(statement_.get(), index, DataOf(bytes.view),
                                        bytes.view.size(), SQLITE_TRANSIENT));
}

void Rows::Bind(int index, const google::protobuf::MessageLite& message) {
  Bind(index, Bytes{message.SerializeAsString()});
}

Connection::Connection(const fs::path& path, Mode mode)
    : path_(path), handle_(nullptr, sqlite3_close) {
  const int access =
      mode == Mode::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* handle = nullptr;
  // By its real path, so that a name such as `:memory:` or `file:x` is only a name.
  const int code =
      sqlite3_open_v2(RealPath(path).c_str(), &handle, access | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  Check(code);
  sqlite3_busy_timeout(handle, 5000);
}

void Connection::RunForEach(absl::string_view sql, Rows rows) {
  sqlite3_stmt* source = rows.statement_.get();
  while (rows.Next()) {
    Rows change = Query(sql);
    for (int i = 0; i < sqlite3_column_count(source); ++i)
      Check(sqlite3_bind_value(change.statement_.get(), i + 1, sqlite3_column_value(source, i)));
    change.Next();
  }
}

void Connection::CopyTo(const fs::path& target) {
  const absl::Status status =
      ReplaceFileBy(target, kOwnerOnly, [&](const Fd&, const fs::path& draft) {
        Run("VACUUM INTO ?", absl::string_view(RealPath(draft).native()));
        return absl::OkStatus();
      });
  if (!status.ok()) throw StorageError(MessageOf(status));
}

void Connection::RunScript(const std::string& sql) {
  Check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Connection::Rollback() {
  if (sqlite3_get_autocommit(handle_.get()) == 0)
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

int64_t Connection::LastRowId() const { return sqlite3_last_insert_rowid(handle_.get()); }

int64_t Connection::RowsChanged() const { return sqlite3_total_changes64(handle_.get()); }

void Connection::Check(int code) const {
  if (code == SQLITE_OK) return;
  std::string message = absl::StrCat(path_.string(), ": ", sqlite3_errmsg(handle_.get()));
  const int number = sqlite3_system_errno(handle_.get());
  if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && number != 0) {
    absl::StrAppend(&message, " (", std::generic_category().message(number), ")");
  }
  throw StorageError(message);
}

sqlite3_stmt* Connection::Prepare(absl::string_view sql) {
  if (const auto found = statements_.find(sql); found != statements_.end())
    return found->second.get();
  sqlite3_stmt* statement = nullptr;
  Check(sqlite3_prepare_v3(handle_.get(), sql.data(), static_cast<int>(sql.size()),
                           SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  statements_.try_emplace(sql, statement, sqlite3_finalize);
  return statement;
}

}  // namespace coppice::storage

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "base/files.h"
#include "google/protobuf/message_lite.h"

struct sqlite3;
struct sqlite3_stmt;

namespace coppice::storage {

// The disk or the file failed. Thrown by everything in storage/, so that the code between a
// transaction's start and its end never goes on with a half-done change. Whoever began the
// transaction catches it.
class StorageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Binds as a BLOB, where a bare string binds as TEXT.
struct Bytes {
  absl::string_view view;
};

class Connection;

// The rows of one query. Its statement is free for reuse once this is destroyed.
class Rows {
 public:
  Rows(const Connection& connection, sqlite3_stmt* statement);

  bool Next();
  int64_t Integer(int column) const;
  double Real(int column) const;
  // Valid until the next row.
  absl::string_view View(int column) const;
  template <typename Message>
  Message Parse(int column) const {
    Message message;
    ParseInto(column, message);
    return message;
  }

 private:
  friend class Connection;

  void ParseInto(int column, google::protobuf::MessageLite& message) const;
  void Bind(int index, int64_t value);
  void Bind(int index, int value) { Bind(index, int64_t{value}); }
  void Bind(int index, double value);
  void Bind(int index, absl::string_view text);
  void Bind(int index, Bytes bytes);
  void Bind(int index, const google::protobuf::MessageLite& message);
  // An empty one binds as NULL.
  template <typename Value>
  void Bind(int index, const std::optional<Value>& value) {
    if (value) Bind(index, *value);
  }

  const Connection& connection_;
  std::unique_ptr<sqlite3_stmt, void (*)(sqlite3_stmt*)> statement_;
};

// One connection, for one thread at a time.
class Connection {
 public:
  enum class Mode { kRead, kWrite };

  Connection(const fs::path& path, Mode mode);

  // Statements are prepared once for each text, so a query may not run inside a loop over itself.
  template <typename... Values>
  Rows Query(absl::string_view sql, const Values&... values) {
    Rows rows(*this, Prepare(sql));
    [[maybe_unused]] int index = 0;
    (rows.Bind(++index, values), ...);
    return rows;
  }
  template <typename... Values>
  void Run(absl::string_view sql, const Values&... values) {
    Query(sql, values...).Next();
  }
  // The first column of the first row, or 0.
  template <typename... Values>
  int64_t Integer(absl::string_view sql, const Values&... values) {
    Rows rows = Query(sql, values...);
    return rows.Next() ? rows.Integer(0) : 0;
  }
  template <typename Message, typename... Values>
  std::optional<Message> Find(absl::string_view sql, const Values&... values) {
    Rows rows = Query(sql, values...);
    return rows.Next() ? std::optional(rows.Parse<Message>(0)) : std::nullopt;
  }

  // Runs the statement for each of the rows, with its columns for values.
  void RunForEach(absl::string_view sql, Rows rows);

  // Writes one committed moment to a file for its owner alone. That appears whole or not at all.
  void CopyTo(const fs::path& target);

  // Several statements, with no values.
  void RunScript(const std::string& sql);
  // Never fails: with no open transaction it does nothing.
  void Rollback();
  int64_t LastRowId() const;
  int64_t RowsChanged() const;

  // Throws unless `code` is SQLITE_OK.
  void Check(int code) const;
  const fs::path& path() const { return path_; }

 private:
  sqlite3_stmt* Prepare(absl::string_view sql);

  fs::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  absl::flat_hash_map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>>
      statements_;
};

}  // namespace coppice::storage

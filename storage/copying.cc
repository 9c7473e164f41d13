// Copies one problem from another database.

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "storage/journal.h"
#include "storage/schema.h"

namespace coppice::storage {
namespace {

struct Move {
  Connection& from;
  Connection& to;
  int64_t old_id;
  int64_t new_id;
  int64_t lease_offset;
};

void CopyRows(const Move& move, const ProblemTable& table) {
  std::vector<std::string> values = table.columns;
  for (std::string& value : values) {
    if (value == "problem_id") value = absl::StrCat(move.new_id);
    if (value == "lease_id") absl::StrAppend(&value, " + ", move.lease_offset);
    // It numbers the rows of all problems, and only their order matters.
    if (table.key == std::vector{value}) value = "NULL";
  }
  move.to.RunForEach(
      absl::StrFormat("INSERT INTO %s VALUES (%s)", table.name,
                      absl::StrJoin(std::vector<std::string>(values.size(), "?"), ", ")),
      move.from.Query(
          absl::StrFormat("SELECT %s FROM %s WHERE problem_id = ? ORDER BY %s",
                          absl::StrJoin(values, ", "), table.name, absl::StrJoin(table.key, ", ")),
          move.old_id));
}

void CopyLeases(const Move& move, Journal& journal) {
  Rows rows = move.from.Query("SELECT record FROM leases WHERE problem_id = ?", move.old_id);
  while (rows.Next()) {
    auto lease = rows.Parse<stored::Lease>(0);
    lease.set_id(lease.id() + move.lease_offset);
    lease.set_problem_id(move.new_id);
    journal.PutLease(lease);
  }
}

void CopyBlob(Reader& source, const std::string& hash, Journal& journal) {
  if (journal.BlobSize(hash)) return;
  const int64_t blob = journal.StartBlob();
  journal.connection().RunForEach(
      "INSERT INTO chunks VALUES (?, ?, ?)",
      source.connection().Query(
          "SELECT ?, position, data FROM chunks JOIN blobs ON blob_id = id WHERE hash = ?", blob,
          hash));
  journal.FinishBlob(blob, hash, source.BlobSize(hash).value_or(0));
}

void CopyLessons(Connection& from, const std::string& space, Journal& journal) {
  Rows rows =
      from.Query("SELECT record, key, terms FROM lessons WHERE namespace = ? ORDER BY id", space);
  while (rows.Next()) {
    const auto lesson = rows.Parse<v1::Lesson>(0);
    const std::string key(rows.View(1));
    if (!journal.FindLesson(space, lesson.kind(), key))
      journal.AddLesson(space, key, lesson, std::string(rows.View(2)));
  }
}

}  // namespace

int64_t Journal::CopyProblem(Reader& source, int64_t problem, int64_t last_lease_id) {
  stored::Progress progress = source.GetProgress(problem);
  progress.set_problem_id(AddProblem(progress.summary().name()));
  PutProgress(progress);
  const Move move = {source.connection(), connection(), problem, progress.problem_id(),
                     last_lease_id};
  for (const ProblemTable& table : ProblemTables(connection())) CopyRows(move, table);
  CopyLeases(move, *this);
  for (const std::string& hash : source.BlobsOf(problem)) CopyBlob(source, hash, *this);
  CopyLessons(move.from, progress.summary().namespace_(), *this);
  return move.new_id;
}

}  // namespace coppice::storage

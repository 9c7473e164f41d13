// Deletes a problem, in steps that are short enough for other searches to go on between them.

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "storage/journal.h"
#include "storage/schema.h"

namespace coppice::storage {
namespace {

constexpr int kRowsAtOnce = 2000;

// Each of these returns whether it found anything to do.

bool SweepLeases(Connection& connection, int64_t problem) {
  const int64_t from = connection.Integer("SELECT lease_id FROM discarded WHERE id = ?", problem);
  const int64_t to = connection.Integer(
      "SELECT max(id) FROM (SELECT id FROM leases WHERE id > ? ORDER BY id LIMIT ?)", from,
      kRowsAtOnce);
  if (to == 0) return false;
  connection.Run("DELETE FROM leases WHERE id > ? AND id <= ? AND problem_id = ?", from, to,
                 problem);
  connection.Run("UPDATE discarded SET lease_id = ? WHERE id = ?", to, problem);
  // A busy daemon adds a few at each step.
  return to - from >= kRowsAtOnce;
}

bool SweepProblem(Connection& connection) {
  const int64_t problem = connection.Integer("SELECT id FROM discarded");
  if (problem == 0) return false;
  for (const ProblemTable& table : ProblemTables(connection)) {
    connection.Run(absl::StrFormat("DELETE FROM %1$s WHERE (%2$s) IN"
                                   " (SELECT %2$s FROM %1$s WHERE problem_id = ? LIMIT ?)",
                                   table.name, absl::StrJoin(table.key, ", ")),
                   problem, kRowsAtOnce);
    if (connection.Integer("SELECT changes()") == kRowsAtOnce) return true;
  }
  if (!SweepLeases(connection, problem))
    connection.Run("DELETE FROM discarded WHERE id = ?", problem);
  return true;
}

bool SweepBlobs(Connection& connection) {
  constexpr char kDiscarded[] = "SELECT id FROM blobs WHERE hash IS NULL AND size < 0";
  connection.Run(absl::StrFormat(
      "DELETE FROM chunks WHERE rowid IN (SELECT rowid FROM chunks WHERE blob_id IN (%s) LIMIT 64)",
      kDiscarded));
  if (connection.Integer("SELECT changes()") > 0) return true;
  connection.Run(absl::StrFormat("DELETE FROM blobs WHERE id IN (%s)", kDiscarded));
  return false;
}

bool GiveRoomBack(Connection& connection) {
  const int64_t free_pages = connection.Integer("PRAGMA freelist_count");
  connection.RunScript("PRAGMA incremental_vacuum(1000)");
  return connection.Integer("PRAGMA freelist_count") < free_pages;
}

}  // namespace

void Journal::DiscardProblem(const stored::Progress& progress) {
  connection().Run("DELETE FROM problems WHERE id = ?", progress.problem_id());
  connection().Run("INSERT INTO discarded VALUES (?, 0)", progress.problem_id());

  const std::string& space = progress.summary().namespace_();
  std::set<std::string> hashes = BlobsOf(progress.problem_id());
  bool space_is_shared = false;
  VisitProgress(0, [&](const stored::Progress& other) {
    for (const std::string& hash : BlobsOf(other.problem_id())) hashes.erase(hash);
    space_is_shared = space_is_shared || other.summary().namespace_() == space;
    return true;
  });
  for (const std::string& hash : hashes)
    connection().Run("UPDATE blobs SET hash = NULL, size = -1 WHERE hash = ?", hash);
  if (space_is_shared) return;
  // Not left to the sweep, since a new problem may take the namespace at once.
  connection().Run(
      "INSERT INTO lesson_terms (lesson_terms, rowid, terms)"
      " SELECT 'delete', id, terms FROM lessons WHERE namespace = ?",
      space);
  connection().Run("DELETE FROM lessons WHERE namespace = ?", space);
}

bool Journal::Sweep() {
  swept_ = !SweepProblem(connection()) && !SweepBlobs(connection()) && !GiveRoomBack(connection());
  return !swept_;
}

}  // namespace coppice::storage

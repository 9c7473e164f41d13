#include "storage/schema.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace coppice::storage {
namespace {

constexpr int64_t kApplicationId = 0x436F7070;  // "Copp"

// A `record` is the protobuf message named beside it. Other columns exist to be searched. A table
// that has a `problem_id` is copied and deleted with the problem.
constexpr const char* kVersion1 = R"sql(
CREATE TABLE problems (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE,
  finished INTEGER NOT NULL,
  record BLOB NOT NULL            -- coppice.records.v1.Progress
) STRICT;

CREATE TABLE revisions (          -- every form that a problem has had
  problem_id INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  record BLOB NOT NULL,           -- coppice.v1.Problem
  PRIMARY KEY (problem_id, revision)
) STRICT;

CREATE TABLE candidates (
  problem_id INTEGER NOT NULL,
  id INTEGER NOT NULL,
  parent_id INTEGER NOT NULL,     -- the first, or 0
  origin INTEGER NOT NULL,
  generator TEXT NOT NULL,
  fingerprint BLOB,               -- of an original that was let in to be verified
  status INTEGER NOT NULL,
  duplicate_of INTEGER,
  settled INTEGER,                -- its place in the order of settling
  fitness REAL,                   -- when passed: the score, signed so that more is better
  tie_break REAL,
  sketch BLOB NOT NULL,           -- see server/gates/sketch.h; may be empty
  record BLOB NOT NULL,           -- coppice.v1.Candidate, without content
  PRIMARY KEY (problem_id, id)
) STRICT;
CREATE INDEX candidates_by_parent ON candidates (problem_id, parent_id, id);
CREATE INDEX candidates_by_fingerprint ON candidates (problem_id, fingerprint)
  WHERE fingerprint IS NOT NULL;
CREATE INDEX candidates_by_original ON candidates (problem_id, duplicate_of)
  WHERE duplicate_of IS NOT NULL;
CREATE INDEX candidates_by_settling ON candidates (problem_id, settled) WHERE settled IS NOT NULL;
CREATE INDEX candidates_by_fitness ON candidates (problem_id, fitness DESC, tie_break DESC, id)
  WHERE fitness IS NOT NULL;

CREATE TABLE texts (              -- written once for each candidate
  problem_id INTEGER NOT NULL,
  candidate_id INTEGER NOT NULL,
  content BLOB NOT NULL,          -- zstd
  transcript BLOB NOT NULL,       -- zstd of coppice.v1.Transcript
  PRIMARY KEY (problem_id, candidate_id)
) STRICT;

CREATE TABLE regions (            -- groups of near-duplicates that have more than one member
  problem_id INTEGER NOT NULL,
  id INTEGER NOT NULL,            -- the first member's
  joined INTEGER NOT NULL,        -- how many came after it
  PRIMARY KEY (problem_id, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE equivalents (        -- the first candidate that a stage gave this key
  problem_id INTEGER NOT NULL,
  stage INTEGER NOT NULL,         -- its index; for a partial candidate, -1 less that
  key TEXT NOT NULL,
  candidate_id INTEGER NOT NULL,
  PRIMARY KEY (problem_id, stage, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE approaches (         -- follows from the settled candidates
  problem_id INTEGER NOT NULL,
  id INTEGER NOT NULL,
  key TEXT NOT NULL,
  open INTEGER NOT NULL,
  fitness REAL,                   -- of its best
  record BLOB NOT NULL,           -- coppice.records.v1.Approach
  PRIMARY KEY (problem_id, id),
  UNIQUE (problem_id, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX approaches_by_fitness ON approaches (problem_id, open, fitness DESC);

CREATE TABLE verdicts (           -- append-only
  id INTEGER PRIMARY KEY,
  problem_id INTEGER NOT NULL,
  candidate_id INTEGER NOT NULL,  -- 0 for a baseline
  record BLOB NOT NULL,           -- coppice.v1.Verdict, without logs
  logs BLOB NOT NULL              -- zstd of coppice.v1.Logs
) STRICT;
CREATE INDEX verdicts_by_candidate ON verdicts (problem_id, candidate_id);

CREATE TABLE artifacts (          -- from the last stage that left any
  problem_id INTEGER NOT NULL,
  candidate_id INTEGER NOT NULL,  -- or, during a rerun, its trial's id negated
  name TEXT NOT NULL,
  record BLOB NOT NULL,           -- coppice.v1.Artifact, without content
  content BLOB NOT NULL,          -- zstd
  PRIMARY KEY (problem_id, candidate_id, name)
) STRICT;

CREATE TABLE lessons (
  id INTEGER PRIMARY KEY,
  namespace TEXT NOT NULL,
  kind INTEGER NOT NULL,
  key TEXT NOT NULL,              -- for a failure, its signature
  weight INTEGER NOT NULL,        -- its count, or 0 when it is retired
  pinned INTEGER NOT NULL,
  record BLOB NOT NULL,           -- coppice.v1.Lesson, without its id
  terms TEXT NOT NULL,            -- as `lesson_terms` was given them
  UNIQUE (namespace, kind, key)
) STRICT;
CREATE INDEX lessons_by_age ON lessons (namespace);
CREATE INDEX lessons_by_weight ON lessons (namespace, kind, weight) WHERE weight > 0;
CREATE INDEX pinned_lessons ON lessons (namespace, pinned) WHERE pinned;

-- By a lesson's id. See server/memory/terms.h.
CREATE VIRTUAL TABLE lesson_terms USING fts5 (
  terms, content = '', columnsize = 0, tokenize = 'porter unicode61'
);

CREATE TABLE tasks (              -- those with no result yet
  problem_id INTEGER NOT NULL,
  id INTEGER NOT NULL,
  record BLOB NOT NULL,           -- coppice.records.v1.Task
  PRIMARY KEY (problem_id, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE leases (             -- ended ones stay, so that late and repeated reports are known
  id INTEGER PRIMARY KEY,
  problem_id INTEGER NOT NULL,
  live INTEGER NOT NULL,
  record BLOB NOT NULL            -- coppice.records.v1.Lease
) STRICT;
CREATE INDEX live_leases ON leases (id) WHERE live;

CREATE TABLE ledger (             -- one row for each attempt that cost something
  problem_id INTEGER NOT NULL,
  lease_id INTEGER NOT NULL,
  input_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  cost_usd REAL NOT NULL,
  unix_micros INTEGER NOT NULL,
  PRIMARY KEY (problem_id, lease_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
  cursor INTEGER PRIMARY KEY AUTOINCREMENT,
  problem_id INTEGER NOT NULL,    -- 0 once that is deleted
  record BLOB NOT NULL            -- coppice.v1.Event, without its cursor
) STRICT;
CREATE INDEX events_by_problem ON events (problem_id);

CREATE TABLE selections (
  problem_id INTEGER NOT NULL,
  id INTEGER NOT NULL,
  record BLOB NOT NULL,           -- coppice.v1.Selection
  PRIMARY KEY (problem_id, id)
) STRICT;

CREATE TABLE trials (             -- written once
  problem_id INTEGER NOT NULL,
  docket_id INTEGER NOT NULL,     -- a selection's id, or 0 for the ladder
  id INTEGER NOT NULL,
  record BLOB NOT NULL,           -- coppice.v1.Trial, without its transcript
  transcript BLOB NOT NULL,       -- zstd of coppice.v1.Transcript
  PRIMARY KEY (problem_id, docket_id, id)
) STRICT;

CREATE TABLE decisions (          -- append-only
  problem_id INTEGER NOT NULL,
  id INTEGER NOT NULL,
  record BLOB NOT NULL,           -- coppice.v1.Decision
  PRIMARY KEY (problem_id, id)
) STRICT;

CREATE TABLE blobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hash TEXT UNIQUE,               -- NULL until its upload is complete
  size INTEGER                    -- -1 while it is being deleted
) STRICT;

CREATE TABLE chunks (
  blob_id INTEGER NOT NULL,
  position INTEGER NOT NULL,
  data BLOB NOT NULL,             -- zstd
  PRIMARY KEY (blob_id, position)
) STRICT;

CREATE TABLE requests (           -- the answers to recent requests that had an id
  id TEXT PRIMARY KEY,
  digest TEXT NOT NULL,
  unix_micros INTEGER NOT NULL,
  response BLOB NOT NULL
) STRICT;
CREATE INDEX requests_by_age ON requests (unix_micros);

CREATE TABLE tokens (
  name TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,      -- SHA-256 of its secret
  record BLOB NOT NULL            -- coppice.v1.Token
) STRICT;

CREATE TABLE discarded (          -- deleted problems that still have rows
  id INTEGER PRIMARY KEY,
  lease_id INTEGER NOT NULL       -- none of its leases is left up to this one
) STRICT;
)sql";

constexpr const char* kMigrations[] = {kVersion1};

}  // namespace

std::span<const char* const> Migrations() { return kMigrations; }

int64_t SchemaVersion(Connection& connection, size_t newest) {
  if (connection.Integer("SELECT count(*) FROM sqlite_schema") == 0) return 0;
  if (connection.Integer("PRAGMA application_id") != kApplicationId) {
    throw StorageError(connection.path().string() + " is not a Coppice database");
  }
  const int64_t version = connection.Integer("PRAGMA user_version");
  if (version < 0 || version > static_cast<int64_t>(newest)) {
    throw StorageError(absl::StrCat(connection.path().string(),
                                    " was written by a newer Coppice: its format is ", version,
                                    ", and this one reads up to ", newest, ". It is unchanged"));
  }
  return version;
}

std::vector<ProblemTable> ProblemTables(Connection& connection) {
  std::vector<ProblemTable> tables;
  Rows rows = connection.Query(
      "SELECT t.name, c.name, c.pk FROM sqlite_schema t, pragma_table_info(t.name) c"
      " WHERE t.type = 'table' AND t.name != 'leases'"
      " AND 'problem_id' IN (SELECT name FROM pragma_table_info(t.name)) ORDER BY t.name, c.cid");
  while (rows.Next()) {
    if (tables.empty() || tables.back().name != rows.View(0))
      tables.push_back({std::string(rows.View(0))});
    tables.back().columns.emplace_back(rows.View(1));
    if (rows.Integer(2) > 0) tables.back().key.emplace_back(rows.View(1));
  }
  return tables;
}

void Migrate(Connection& connection, std::span<const char* const> scripts) {
  const int64_t version = SchemaVersion(connection, scripts.size());
  const auto missing = scripts.subspan(version);
  if (missing.empty()) return;
  if (version > 0)
    connection.CopyTo(absl::StrCat(connection.path().string(), ".v", version, ".backup"));
  connection.Run("BEGIN IMMEDIATE");
  const absl::Cleanup rollback = [&] { connection.Rollback(); };
  for (const char* script : missing) connection.RunScript(script);
  connection.RunScript(absl::StrCat("PRAGMA application_id = ", kApplicationId,
                                    "; PRAGMA user_version = ", scripts.size(), "; COMMIT"));
}

}  // namespace coppice::storage

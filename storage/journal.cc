#include "storage/journal.h"

namespace coppice::storage {

int64_t Journal::AddProblem(const std::string& name) {
  connection().Run("INSERT INTO problems (name, finished, record) VALUES (?, 0, x'')", name);
  return connection().LastRowId();
}

void Journal::PutProgress(const stored::Progress& progress) {
  const bool finished = progress.summary().state() == v1::PROBLEM_STATE_FINISHED;
  connection().Run("UPDATE problems SET finished = ?, record = ? WHERE id = ?", finished ? 1 : 0,
                   progress, progress.problem_id());
}

void Journal::AddRevision(int64_t problem, int64_t revision, const v1::Problem& record) {
  connection().Run("INSERT INTO revisions VALUES (?, ?, ?)", problem, revision, record);
}

void Journal::AddCandidate(int64_t problem, const v1::Candidate& candidate,
                           const std::string& fingerprint, const std::string& sketch,
                           const Packed& content, const Packed& transcript) {
  connection().Run(
      "INSERT INTO candidates VALUES (?, ?, ?, ?, ?, nullif(?, x''), ?, NULL, NULL, NULL, NULL, ?, "
      "?)",
      problem, candidate.id(), candidate.parent_ids().empty() ? 0 : candidate.parent_ids(0),
      int{candidate.origin()}, candidate.expansion().generator(), Bytes{fingerprint},
      int{candidate.status()}, Bytes{sketch}, candidate);
  connection().Run("INSERT INTO texts VALUES (?, ?, ?, ?)", problem, candidate.id(),
                   Bytes{content.bytes}, Bytes{transcript.bytes});
}

void Journal::UpdateCandidate(int64_t problem, const v1::Candidate& candidate,
                              const std::optional<Standing>& standing) {
  const Standing place = standing.value_or(Standing{});
  connection().Run(
      "UPDATE candidates SET status = ?, duplicate_of = nullif(?, 0), settled = nullif(?, 0), "
      "fitness = ?, tie_break = ?, record = ?"
      " WHERE problem_id = ? AND id = ?",
      int{candidate.status()}, candidate.duplicate_of(), place.settled, place.fitness,
      place.tie_break, candidate, problem, candidate.id());
}

void Journal::AmendCandidate(int64_t problem, const v1::Candidate& candidate,
                             const Standing& standing) {
  connection().Run(
      "UPDATE candidates SET status = ?, duplicate_of = nullif(?, 0), fitness = ?, tie_break = ?, "
      "record = ? WHERE problem_id = ? AND id = ?",
      int{candidate.status()}, candidate.duplicate_of(), standing.fitness, standing.tie_break,
      candidate, problem, candidate.id());
}

void Journal::ReplaceArtifacts(int64_t problem, int64_t candidate,
                               const std::vector<PackedArtifact>& artifacts) {
  connection().Run("DELETE FROM artifacts WHERE problem_id = ? AND candidate_id = ?", problem,
                   candidate);
  for (const PackedArtifact& artifact : artifacts)
    connection().Run("REPLACE INTO artifacts VALUES (?, ?, ?, ?, ?)", problem, candidate,
                     artifact.record.name(), artifact.record, Bytes{artifact.content.bytes});
}

void Journal::SetFingerprint(int64_t problem, int64_t id, const std::string& fingerprint) {
  connection().Run(
      "UPDATE candidates SET fingerprint = nullif(?, x'') WHERE problem_id = ? AND id = ?",
      Bytes{fingerprint}, problem, id);
}

void Journal::AddVerdict(int64_t problem, int64_t candidate, const v1::Verdict& verdict,
                         const Packed& logs) {
  connection().Run("INSERT INTO verdicts VALUES (NULL, ?, ?, ?, ?)", problem, candidate, verdict,
                   Bytes{logs.bytes});
}

int64_t Journal::JoinRegion(int64_t problem, int64_t region) {
  const int64_t members =
      1 + connection().Integer("SELECT joined FROM regions WHERE problem_id = ? AND id = ?",
                               problem, region);
  connection().Run("REPLACE INTO regions VALUES (?, ?, ?)", problem, region, members);
  return members;
}

int64_t Journal::ClaimKey(int64_t problem, int stage, const std::string& key, int64_t candidate) {
  connection().Run("INSERT OR IGNORE INTO equivalents VALUES (?, ?, ?, ?)", problem, stage, key,
                   candidate);
  return connection().Integer(
      "SELECT candidate_id FROM equivalents WHERE problem_id = ? AND stage = ? AND key = ?",
      problem, stage, key);
}

void Journal::ForgetKeys(int64_t problem) {
  connection().Run("DELETE FROM equivalents WHERE problem_id = ?", problem);
}

void Journal::PutApproach(int64_t problem, const std::string& key, std::optional<double> fitness,
                          const stored::Approach& record) {
  connection().Run("REPLACE INTO approaches VALUES (?, ?, ?, ?, ?, ?)", problem, record.id(), key,
                   record.approach().state() == v1::APPROACH_STATE_OPEN ? 1 : 0, fitness, record);
}

void Journal::ForgetApproaches(int64_t problem) {
  connection().Run("DELETE FROM approaches WHERE problem_id = ?", problem);
}

void Journal::PutTask(int64_t problem, const stored::Task& task) {
  connection().Run("REPLACE INTO tasks VALUES (?, ?, ?)", problem, task.id(), task);
}

void Journal::DeleteTask(int64_t problem, int64_t id) {
  connection().Run("DELETE FROM tasks WHERE problem_id = ? AND id = ?", problem, id);
}

void Journal::PutLease(const stored::Lease& lease) {
  connection().Run("REPLACE INTO leases VALUES (?, ?, ?, ?)", lease.id(), lease.problem_id(),
                   lease.state() == stored::LEASE_STATE_LIVE ? 1 : 0, lease);
}

void Journal::AddToLedger(const stored::Lease& lease, const v1::Usage& usage, absl::Time now) {
  connection().Run("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?)", lease.problem_id(), lease.id(),
                   usage.input_tokens(), usage.output_tokens(), usage.cost_usd(),
                   absl::ToUnixMicros(now));
}

void Journal::AddEvent(int64_t problem, const v1::Event& event) {
  connection().Run("INSERT INTO events VALUES (NULL, ?, ?)", problem, event);
}

void Journal::PutSelection(int64_t problem, const v1::Selection& selection) {
  connection().Run("REPLACE INTO selections VALUES (?, ?, ?)", problem, selection.id(), selection);
}

bool Journal::AddTrial(int64_t problem, int64_t docket, const v1::Trial& trial,
                       const Packed& transcript) {
  connection().Run("INSERT OR IGNORE INTO trials VALUES (?, ?, ?, ?, ?)", problem, docket,
                   trial.id(), trial, Bytes{transcript.bytes});
  return connection().Integer("SELECT changes()") > 0;
}

void Journal::AddDecision(int64_t problem, const v1::Decision& decision) {
  connection().Run("INSERT INTO decisions VALUES (?, ?, ?)", problem, decision.id(), decision);
}

void Journal::RememberRequest(const std::string& id, const RememberedRequest& request,
                              absl::Time now) {
  connection().Run(
      "DELETE FROM requests WHERE rowid IN (SELECT rowid FROM requests WHERE unix_micros < ? LIMIT "
      "4)",
      absl::ToUnixMicros(now - absl::Hours(7 * 24)));
  connection().Run("INSERT INTO requests VALUES (?, ?, ?, ?)", id, request.digest,
                   absl::ToUnixMicros(now), Bytes{request.response});
}

void Journal::PutToken(const HashedToken& token) {
  connection().Run("REPLACE INTO tokens VALUES (?, ?, ?)", token.token.name(), token.hash,
                   token.token);
}

int64_t Journal::StartBlob() {
  connection().Run("INSERT INTO blobs DEFAULT VALUES");
  return connection().LastRowId();
}

void Journal::AddChunk(int64_t blob, int64_t position, const Packed& data) {
  connection().Run("INSERT INTO chunks VALUES (?, ?, ?)", blob, position, Bytes{data.bytes});
}

void Journal::FinishBlob(int64_t blob, const std::string& hash, int64_t size) {
  if (BlobSize(hash)) {
    DiscardBlob(blob);
  } else {
    connection().Run("UPDATE blobs SET hash = ?, size = ? WHERE id = ?", hash, size, blob);
  }
}

void Journal::DiscardBlob(int64_t blob) {
  connection().Run("DELETE FROM chunks WHERE blob_id = ?", blob);
  connection().Run("DELETE FROM blobs WHERE id = ?", blob);
}

void Journal::DiscardUnfinishedBlobs() {
  while (const int64_t blob = connection().Integer("SELECT id FROM blobs WHERE hash IS NULL"))
    DiscardBlob(blob);
}

}  // namespace coppice::storage

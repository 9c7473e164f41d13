#include "storage/reader.h"

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "storage/packed.h"

namespace coppice::storage {
namespace {

template <typename Message>
std::vector<Message> All(Rows rows) {
  std::vector<Message> messages;
  while (rows.Next()) messages.push_back(rows.Parse<Message>(0));
  return messages;
}

// Takes the problem, the id to start after, and the filters: status, origin, generator, parent.
std::string CandidateQuery(const v1::ListCandidatesRequest& request, bool continued) {
  const std::string select = absl::StrCat(
      "SELECT record FROM candidates WHERE problem_id = ?1 AND ?3 IN (0, status) AND ?4 IN (0, "
      "origin)"
      " AND ?5 IN ('', generator) AND ",
      request.parent_id() != 0 ? "parent_id = ?6" : "?6 = 0");
  if (request.order() == v1::CANDIDATE_ORDER_NEWEST) {
    return absl::StrCat(select, continued ? " AND id < ?2" : "", " ORDER BY id DESC");
  }
  if (request.order() != v1::CANDIDATE_ORDER_BEST) return select + " AND id > ?2 ORDER BY id";
  // The first condition lets SQLite seek in the index; the second is the exact one.
  constexpr absl::string_view kAfter =
      " AND fitness <= (SELECT fitness FROM candidates WHERE problem_id = ?1 AND id = ?2)"
      " AND (fitness, tie_break, -id) <"
      " (SELECT fitness, tie_break, -id FROM candidates WHERE problem_id = ?1 AND id = ?2)";
  return absl::StrCat(select, " AND fitness IS NOT NULL", continued ? kAfter : "",
                      " ORDER BY fitness DESC, tie_break DESC, id");
}

}  // namespace

template <typename Message>
Message Reader::Required(std::optional<Message> found) {
  if (found) return *std::move(found);
  throw StorageError(
      absl::StrCat(connection_.path().string(), ": a ", Message().GetTypeName(), " is missing"));
}

int64_t Reader::Cursor() { return connection_.Integer("SELECT max(cursor) FROM events"); }

int64_t Reader::Cursor(int64_t problem) {
  return connection_.Integer("SELECT max(cursor) FROM events WHERE problem_id = ?", problem);
}

void Reader::VisitEvents(int64_t problem, int64_t after_cursor,
                         absl::FunctionRef<bool(v1::Event)> visit) {
  Rows rows =
      problem == 0
          ? connection_.Query("SELECT record, cursor FROM events WHERE cursor > ? ORDER BY cursor",
                              after_cursor)
          : connection_.Query(
                "SELECT record, cursor FROM events WHERE problem_id = ? AND cursor > ? ORDER BY "
                "cursor",
                problem, after_cursor);
  while (rows.Next()) {
    auto event = rows.Parse<v1::Event>(0);
    event.set_cursor(rows.Integer(1));
    if (!visit(std::move(event))) return;
  }
}

std::optional<stored::Progress> Reader::FindProgress(const std::string& name) {
  return connection_.Find<stored::Progress>("SELECT record FROM problems WHERE name = ?", name);
}

absl::StatusOr<stored::Progress> Reader::RequireProgress(const std::string& name) {
  if (auto progress = FindProgress(name)) return *std::move(progress);
  return Error(v1::ERROR_REASON_PROBLEM_NOT_FOUND, "there is no problem named `", name, "`");
}

stored::Progress Reader::GetProgress(int64_t problem) {
  return Required(
      connection_.Find<stored::Progress>("SELECT record FROM problems WHERE id = ?", problem));
}

void Reader::VisitProgress(int64_t after_problem, absl::FunctionRef<bool(stored::Progress)> visit) {
  Rows rows =
      connection_.Query("SELECT record FROM problems WHERE id > ? ORDER BY id", after_problem);
  while (rows.Next() && visit(rows.Parse<stored::Progress>(0))) {
  }
}

std::vector<int64_t> Reader::UnfinishedProblems() {
  std::vector<int64_t> ids;
  Rows rows = connection_.Query("SELECT id FROM problems WHERE NOT finished");
  while (rows.Next()) ids.push_back(rows.Integer(0));
  return ids;
}

v1::Problem Reader::GetProblem(int64_t problem, int64_t revision) {
  return Required(connection_.Find<v1::Problem>(
      "SELECT record FROM revisions WHERE problem_id = ? AND revision = ?", problem, revision));
}

std::set<std::string> Reader::BlobsOf(int64_t problem) {
  std::set<std::string> hashes;
  Rows rows = connection_.Query("SELECT record FROM revisions WHERE problem_id = ?", problem);
  while (rows.Next()) {
    const auto revision = rows.Parse<v1::Problem>(0);
    for (const v1::File& file : revision.files()) {
      if (file.link().empty()) hashes.insert(file.hash());
    }
  }
  return hashes;
}

std::optional<v1::Candidate> Reader::FindCandidate(int64_t problem, int64_t id) {
  return connection_.Find<v1::Candidate>(
      "SELECT record FROM candidates WHERE problem_id = ? AND id = ?", problem, id);
}

absl::StatusOr<v1::Candidate> Reader::RequireCandidate(int64_t problem, int64_t id) {
  if (auto candidate = FindCandidate(problem, id)) return *std::move(candidate);
  return Error(v1::ERROR_REASON_CANDIDATE_NOT_FOUND, "there is no candidate ", id);
}

v1::Candidate Reader::GetCandidate(int64_t problem, int64_t id) {
  return Required(FindCandidate(problem, id));
}

std::string Reader::GetContent(int64_t problem, int64_t id) {
  Rows rows = connection_.Query(
      "SELECT content FROM texts WHERE problem_id = ? AND candidate_id = ?", problem, id);
  return rows.Next() ? Unpack(rows.View(0)) : "";
}

v1::Transcript Reader::GetTranscript(int64_t problem, int64_t id) {
  Rows rows = connection_.Query(
      "SELECT transcript FROM texts WHERE problem_id = ? AND candidate_id = ?", problem, id);
  v1::Transcript transcript;
  if (rows.Next()) transcript.ParseFromString(Unpack(rows.View(0)));
  return transcript;
}

std::vector<v1::Verdict> Reader::GetVerdicts(int64_t problem, int64_t id) {
  std::vector<v1::Verdict> verdicts;
  Rows rows = connection_.Query(
      "SELECT record, logs FROM verdicts WHERE problem_id = ? AND candidate_id = ? ORDER BY id",
      problem, id);
  while (rows.Next()) {
    verdicts.emplace_back(rows.Parse<v1::Verdict>(0))
        .mutable_logs()
        ->ParseFromString(Unpack(rows.View(1)));
  }
  return verdicts;
}

std::vector<v1::Artifact> Reader::GetArtifacts(int64_t problem, int64_t id, bool with_content) {
  std::vector<v1::Artifact> artifacts;
  Rows rows = connection_.Query(
      "SELECT record, iif(?, content, x'') FROM artifacts WHERE problem_id = ? AND candidate_id = "
      "? ORDER BY name",
      with_content ? 1 : 0, problem, id);
  while (rows.Next())
    artifacts.emplace_back(rows.Parse<v1::Artifact>(0)).set_content(Unpack(rows.View(1)));
  return artifacts;
}

int64_t Reader::FindOriginal(int64_t problem, const std::string& fingerprint) {
  return connection_.Integer("SELECT id FROM candidates WHERE problem_id = ? AND fingerprint = ?",
                             problem, Bytes{fingerprint});
}

int64_t Reader::CountDuplicates(int64_t problem, int64_t original) {
  return connection_.Integer(
      "SELECT count(*) FROM candidates WHERE problem_id = ? AND duplicate_of = ?", problem,
      original);
}

int64_t Reader::CountDuplicatesAfter(int64_t problem, int64_t id) {
  return connection_.Integer(
      "SELECT count(duplicate_of) FROM candidates WHERE problem_id = ? AND id > ?", problem, id);
}

void Reader::VisitCandidates(int64_t problem, const v1::ListCandidatesRequest& request,
                             int64_t after_id, absl::FunctionRef<bool(v1::Candidate)> visit) {
  Rows rows = connection_.Query(CandidateQuery(request, after_id != 0), problem, after_id,
                                int{request.status()}, int{request.origin()}, request.generator(),
                                request.parent_id());
  while (rows.Next() && visit(rows.Parse<v1::Candidate>(0))) {
  }
}

void Reader::Replay(int64_t problem, absl::FunctionRef<void(v1::Candidate)> visit) {
  Rows rows = connection_.Query(
      "SELECT record FROM candidates WHERE problem_id = ? AND settled IS NOT NULL ORDER BY settled",
      problem);
  while (rows.Next()) visit(rows.Parse<v1::Candidate>(0));
}

std::string Reader::GetSketch(int64_t problem, int64_t id) {
  Rows rows = connection_.Query("SELECT sketch FROM candidates WHERE problem_id = ? AND id = ?",
                                problem, id);
  return rows.Next() ? std::string(rows.View(0)) : "";
}

void Reader::VisitSketches(int64_t problem, int64_t after_id,
                           absl::FunctionRef<void(const v1::Candidate&, absl::string_view)> visit) {
  Rows rows = connection_.Query(
      "SELECT record, sketch FROM candidates WHERE problem_id = ? AND id > ? ORDER BY id", problem,
      after_id);
  while (rows.Next()) visit(rows.Parse<v1::Candidate>(0), rows.View(1));
}

std::optional<stored::Approach> Reader::FindApproach(int64_t problem, const std::string& key) {
  return connection_.Find<stored::Approach>(
      "SELECT record FROM approaches WHERE problem_id = ? AND key = ?", problem, key);
}

void Reader::VisitApproaches(int64_t problem, int64_t after_id,
                             absl::FunctionRef<bool(stored::Approach)> visit) {
  Rows rows =
      connection_.Query("SELECT record FROM approaches WHERE problem_id = ? AND id > ? ORDER BY id",
                        problem, after_id);
  while (rows.Next() && visit(rows.Parse<stored::Approach>(0))) {
  }
}

std::vector<stored::Approach> Reader::BestApproaches(int64_t problem, bool open, int most) {
  return All<stored::Approach>(
      connection_.Query("SELECT record FROM approaches WHERE problem_id = ? AND open = ? ORDER BY "
                        "fitness DESC, id LIMIT ?",
                        problem, open ? 1 : 0, most));
}

std::vector<stored::Task> Reader::OpenTasks(int64_t problem) {
  return All<stored::Task>(
      connection_.Query("SELECT record FROM tasks WHERE problem_id = ? ORDER BY id", problem));
}

std::optional<stored::Lease> Reader::FindLease(int64_t id) {
  return connection_.Find<stored::Lease>(
      "SELECT record FROM leases WHERE id = ? AND problem_id NOT IN (SELECT id FROM discarded)",
      id);
}

std::vector<stored::Lease> Reader::LiveLeases() {
  return All<stored::Lease>(connection_.Query("SELECT record FROM leases WHERE live"));
}

int64_t Reader::LastLeaseId() { return connection_.Integer("SELECT max(id) FROM leases"); }

std::optional<v1::Selection> Reader::FindSelection(int64_t problem, int64_t id) {
  return connection_.Find<v1::Selection>(
      "SELECT record FROM selections WHERE problem_id = ? AND id = ?", problem, id);
}

void Reader::VisitSelections(int64_t problem, int64_t after_id,
                             absl::FunctionRef<bool(v1::Selection)> visit) {
  Rows rows =
      connection_.Query("SELECT record FROM selections WHERE problem_id = ? AND id > ? ORDER BY id",
                        problem, after_id);
  while (rows.Next() && visit(rows.Parse<v1::Selection>(0))) {
  }
}

void Reader::VisitTrials(int64_t problem, int64_t docket, int64_t after_id, bool with_transcripts,
                         absl::FunctionRef<bool(v1::Trial)> visit) {
  Rows rows = connection_.Query(
      "SELECT record, iif(?, transcript, x'') FROM trials WHERE problem_id = ? AND docket_id = ? "
      "AND id > ? ORDER BY id",
      with_transcripts ? 1 : 0, problem, docket, after_id);
  while (rows.Next()) {
    auto trial = rows.Parse<v1::Trial>(0);
    if (with_transcripts) trial.mutable_transcript()->ParseFromString(Unpack(rows.View(1)));
    if (!visit(std::move(trial))) return;
  }
}

void Reader::VisitDecisions(int64_t problem, int64_t after_id,
                            absl::FunctionRef<bool(v1::Decision)> visit) {
  Rows rows =
      connection_.Query("SELECT record FROM decisions WHERE problem_id = ? AND id > ? ORDER BY id",
                        problem, after_id);
  while (rows.Next() && visit(rows.Parse<v1::Decision>(0))) {
  }
}

std::optional<RememberedRequest> Reader::FindRequest(const std::string& id) {
  Rows rows = connection_.Query("SELECT digest, response FROM requests WHERE id = ?", id);
  if (!rows.Next()) return std::nullopt;
  return RememberedRequest{std::string(rows.View(0)), std::string(rows.View(1))};
}

std::vector<HashedToken> Reader::Tokens() {
  std::vector<HashedToken> tokens;
  Rows rows = connection_.Query("SELECT record, hash FROM tokens ORDER BY name");
  while (rows.Next()) tokens.push_back({rows.Parse<v1::Token>(0), std::string(rows.View(1))});
  return tokens;
}

bool Reader::HasDiscarded() { return connection_.Integer("SELECT count(*) FROM discarded") > 0; }

int64_t Reader::SizeBytes() {
  return connection_.Integer("PRAGMA page_count") * connection_.Integer("PRAGMA page_size");
}

std::optional<int64_t> Reader::BlobSize(const std::string& hash) {
  Rows rows = connection_.Query("SELECT size FROM blobs WHERE hash = ?", hash);
  return rows.Next() ? std::optional(rows.Integer(0)) : std::nullopt;
}

std::optional<std::string> Reader::BlobChunk(const std::string& hash, int64_t position) {
  Rows rows = connection_.Query(
      "SELECT data FROM chunks JOIN blobs ON blob_id = blobs.id WHERE hash = ? AND position = ?",
      hash, position);
  return rows.Next() ? std::optional(Unpack(rows.View(0))) : std::nullopt;
}

std::string Reader::WholeBlob(const std::string& hash) {
  std::string bytes;
  for (int64_t position = 0; const auto chunk = BlobChunk(hash, position); ++position)
    bytes += *chunk;
  return bytes;
}

}  // namespace coppice::storage

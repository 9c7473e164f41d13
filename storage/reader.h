#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "coppice/records/v1/records.pb.h"
#include "coppice/v1/event.pb.h"
#include "coppice/v1/search_service.pb.h"
#include "coppice/v1/selection.pb.h"
#include "coppice/v1/token.pb.h"
#include "storage/sqlite.h"

namespace coppice {
namespace stored = records::v1;
}

namespace coppice::storage {

struct RememberedRequest {
  std::string digest;
  std::string response;
};

struct HashedToken {
  v1::Token token;
  // Of its secret.
  std::string hash;
};

// Every query, on a connection whose transaction someone else holds. A visitor returns false to
// stop. Candidates come without content.
class Reader {
 public:
  explicit Reader(Connection& connection) : connection_(connection) {}

  // The cursor of the last event, or of that problem's.
  int64_t Cursor();
  int64_t Cursor(int64_t problem);
  // A `problem` of 0 stands for all.
  void VisitEvents(int64_t problem, int64_t after_cursor, absl::FunctionRef<bool(v1::Event)> visit);

  std::optional<stored::Progress> FindProgress(const std::string& name);
  // PROBLEM_NOT_FOUND.
  absl::StatusOr<stored::Progress> RequireProgress(const std::string& name);
  stored::Progress GetProgress(int64_t problem);
  void VisitProgress(int64_t after_problem, absl::FunctionRef<bool(stored::Progress)> visit);
  std::vector<int64_t> UnfinishedProblems();
  v1::Problem GetProblem(int64_t problem, int64_t revision);
  // Of the files of all its revisions.
  std::set<std::string> BlobsOf(int64_t problem);

  std::optional<v1::Candidate> FindCandidate(int64_t problem, int64_t id);
  // CANDIDATE_NOT_FOUND.
  absl::StatusOr<v1::Candidate> RequireCandidate(int64_t problem, int64_t id);
  // For one that must exist.
  v1::Candidate GetCandidate(int64_t problem, int64_t id);
  std::string GetContent(int64_t problem, int64_t id);
  v1::Transcript GetTranscript(int64_t problem, int64_t id);
  std::vector<v1::Verdict> GetVerdicts(int64_t problem, int64_t id);
  std::vector<v1::Artifact> GetArtifacts(int64_t problem, int64_t id, bool with_content);
  // The id of the candidate with this fingerprint, or 0.
  int64_t FindOriginal(int64_t problem, const std::string& fingerprint);
  int64_t CountDuplicates(int64_t problem, int64_t original);
  int64_t CountDuplicatesAfter(int64_t problem, int64_t id);
  // By the request's filters and order, starting after the candidate `after_id` unless that is 0.
  void VisitCandidates(int64_t problem, const v1::ListCandidatesRequest& request, int64_t after_id,
                       absl::FunctionRef<bool(v1::Candidate)> visit);
  // The settled ones, in the order that they settled.
  void Replay(int64_t problem, absl::FunctionRef<void(v1::Candidate)> visit);

  // Empty when it has none.
  std::string GetSketch(int64_t problem, int64_t id);
  // Of the candidates after that one, in order.
  void VisitSketches(int64_t problem, int64_t after_id,
                     absl::FunctionRef<void(const v1::Candidate&, absl::string_view)> visit);

  std::optional<stored::Approach> FindApproach(int64_t problem, const std::string& key);
  // In the order first seen.
  void VisitApproaches(int64_t problem, int64_t after_id,
                       absl::FunctionRef<bool(stored::Approach)> visit);
  // The open ones or the others, best first. A `most` of -1 stands for all.
  std::vector<stored::Approach> BestApproaches(int64_t problem, bool open, int most = -1);

  // `space` is a namespace. A lesson is live while it is not retired and its count is above 0.
  std::optional<v1::Lesson> FindLesson(const std::string& space, int64_t id);
  std::optional<v1::Lesson> FindLesson(const std::string& space, v1::LessonKind kind,
                                       const std::string& key);
  // Oldest first.
  void VisitLessons(const std::string& space, int64_t after_id,
                    absl::FunctionRef<bool(v1::Lesson)> visit);
  // Live ones. Of equals, the newest comes first.
  std::vector<v1::Lesson> CommonestLessons(const std::string& space, v1::LessonKind kind, int most);
  std::vector<v1::Lesson> PinnedLessons(const std::string& space, int most);
  // The newest ids that match an FTS5 query, in any namespace.
  std::vector<int64_t> MatchLessons(const std::string& query, int most);
  int64_t LastLessonId();
  int64_t LastLessonId(const std::string& space);

  std::vector<stored::Task> OpenTasks(int64_t problem);
  // Nothing once its problem is deleted.
  std::optional<stored::Lease> FindLease(int64_t id);
  std::vector<stored::Lease> LiveLeases();
  int64_t LastLeaseId();

  std::optional<v1::Selection> FindSelection(int64_t problem, int64_t id);
  void VisitSelections(int64_t problem, int64_t after_id,
                       absl::FunctionRef<bool(v1::Selection)> visit);
  void VisitTrials(int64_t problem, int64_t docket, int64_t after_id, bool with_transcripts,
                   absl::FunctionRef<bool(v1::Trial)> visit);
  void VisitDecisions(int64_t problem, int64_t after_id,
                      absl::FunctionRef<bool(v1::Decision)> visit);
  std::optional<RememberedRequest> FindRequest(const std::string& id);

  // By name.
  std::vector<HashedToken> Tokens();
  // Whether a deleted problem still has rows.
  bool HasDiscarded();
  // Without the log.
  int64_t SizeBytes();

  std::optional<int64_t> BlobSize(const std::string& hash);
  // Nothing past the last chunk.
  std::optional<std::string> BlobChunk(const std::string& hash, int64_t position);
  std::string WholeBlob(const std::string& hash);

  // For the rest of storage/.
  Connection& connection() { return connection_; }

 private:
  template <typename Message>
  Message Required(std::optional<Message> found);

  Connection& connection_;
};

}  // namespace coppice::storage

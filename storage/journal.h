#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "storage/packed.h"
#include "storage/reader.h"

namespace coppice::storage {

// Where a settled candidate stands among the others.
struct Standing {
  int64_t settled = 0;
  // Set when it passed. More is better.
  std::optional<double> fitness;
  std::optional<double> tie_break;
};

struct PackedArtifact {
  // Without content.
  v1::Artifact record;
  Packed content;
};

// Every write, into a transaction that someone else commits. Its queries see those writes.
class Journal : public Reader {
 public:
  using Reader::Reader;

  // Returns the new problem's id. `PutProgress` must follow in the same transaction.
  int64_t AddProblem(const std::string& name);
  void PutProgress(const stored::Progress& progress);
  void AddRevision(int64_t problem, int64_t revision, const v1::Problem& record);

  // An empty fingerprint keeps it out of `FindOriginal`.
  void AddCandidate(int64_t problem, const v1::Candidate& candidate, const std::string& fingerprint,
                    const std::string& sketch, const Packed& content, const Packed& transcript);
  // With no standing, it is pending.
  void UpdateCandidate(int64_t problem, const v1::Candidate& candidate,
                       const std::optional<Standing>& standing);
  // For a settled one, which keeps its place in the order of settling.
  void AmendCandidate(int64_t problem, const v1::Candidate& candidate, const Standing& standing);
  void ReplaceArtifacts(int64_t problem, int64_t candidate,
                        const std::vector<PackedArtifact>& artifacts);
  void SetFingerprint(int64_t problem, int64_t id, const std::string& fingerprint);
  void AddVerdict(int64_t problem, int64_t candidate, const v1::Verdict& verdict,
                  const Packed& logs);

  // Returns how many members the region had.
  int64_t JoinRegion(int64_t problem, int64_t region);
  // Returns the first candidate to have that key in that stage, which may be this one.
  int64_t ClaimKey(int64_t problem, int stage, const std::string& key, int64_t candidate);
  void ForgetKeys(int64_t problem);
  // `fitness` is that of its best.
  void PutApproach(int64_t problem, const std::string& key, std::optional<double> fitness,
                   const stored::Approach& record);
  void ForgetApproaches(int64_t problem);

  // Returns its id. It is found by these terms for good.
  int64_t AddLesson(const std::string& space, const std::string& key, const v1::Lesson& lesson,
                    const std::string& terms);
  void UpdateLesson(v1::Lesson lesson);

  void PutTask(int64_t problem, const stored::Task& task);
  void DeleteTask(int64_t problem, int64_t id);
  void PutLease(const stored::Lease& lease);
  void AddToLedger(const stored::Lease& lease, const v1::Usage& usage, absl::Time now);

  void AddEvent(int64_t problem, const v1::Event& event);
  void PutSelection(int64_t problem, const v1::Selection& selection);
  // False if that trial is stored already.
  bool AddTrial(int64_t problem, int64_t docket, const v1::Trial& trial, const Packed& transcript);
  void AddDecision(int64_t problem, const v1::Decision& decision);
  // Also forgets a few requests that are past their seven days.
  void RememberRequest(const std::string& id, const RememberedRequest& request, absl::Time now);

  void PutToken(const HashedToken& token);

  // Adds a problem of another database of this version, and returns its id here. Its leases get ids
  // above `last_lease_id`. Of two lessons with one key, the one that is here stays.
  int64_t CopyProblem(Reader& source, int64_t problem, int64_t last_lease_id);

  // The problem is gone at once, with the files and lessons that no other has. It must have no live
  // lease.
  void DiscardProblem(const stored::Progress& progress);
  // Removes some of the rows that this leaves, or gives some of their room back. Returns whether
  // more is to do.
  bool Sweep();
  // Whether a sweep has ended since this was last asked.
  bool TakeSwept() { return std::exchange(swept_, false); }

  // A blob is written in pieces, and can be read once `FinishBlob` has given it its hash.
  int64_t StartBlob();
  void AddChunk(int64_t blob, int64_t position, const Packed& data);
  // Discards the pieces if that hash exists already.
  void FinishBlob(int64_t blob, const std::string& hash, int64_t size);
  void DiscardBlob(int64_t blob);
  void DiscardUnfinishedBlobs();

 private:
  bool swept_ = false;
};

}  // namespace coppice::storage

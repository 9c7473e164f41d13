#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "base/hash.h"
#include "storage/journal.h"

namespace coppice {

// Writes what one problem learns into its namespace. It is shown nothing from an audit.
class Memory {
 public:
  // The problem outlives it.
  Memory(storage::Journal& journal, int64_t problem_id, const v1::Problem& problem)
      : journal_(journal), problem_id_(problem_id), problem_(problem) {}

  // How many repairs up a pass is credited.
  static constexpr int kLongestChain = 8;

  // What a settled candidate teaches depends on its ancestors' results, so it must be unlearnt
  // before they or it change, and relearnt afterwards. Under a veto it teaches only its failure.

  // `change` is its diff, if its parent failed. Returns whether there was anything to learn.
  bool Learn(const v1::Candidate& settled, const std::string& change) {
    return Count(settled, {1, &change});
  }
  // A lesson that named it is left with no example.
  void Unlearn(const v1::Candidate& settled) { Count(settled, {-1}); }
  void Relearn(const v1::Candidate& settled) { Count(settled, {1}); }
  // Counts nothing. Its lessons name it if they name no newer candidate.
  void OfferAsExample(const v1::Candidate& settled) { Count(settled, {0}); }

  // A RULED_OUT hypothesis or a MISJUDGING_TEST, which that candidate showed.
  // A `sign` of -1 takes it back.
  void Note(v1::LessonKind kind, const std::string& message, int64_t candidate_id, int sign = 1);
  void NoteRuledOut(const v1::Verdict& verdict, int64_t candidate_id, int sign = 1);
  void NoteUsedUp(const v1::Approach& approach, int64_t candidate_id, int sign);
  // ADVICE or CRITICISM.
  void Advise(v1::LessonKind kind, const std::string& advice);

  v1::Lesson Add(v1::LessonKind kind, const std::string& message, bool pinned);
  absl::StatusOr<v1::Lesson> Update(const v1::UpdateLessonRequest& request);

 private:
  const std::string& space() const { return problem_.memory().namespace_(); }
  // The stored one, or a new one with the id 0 and the count 0.
  v1::Lesson Open(v1::LessonKind kind, const std::string& key, const std::string& message,
                  int64_t candidate_id);
  void Save(const std::string& key, v1::Lesson& lesson);

  struct Tally {
    // What is added to the counts: 1, 0 or -1.
    int sign = 0;
    // The diff of a candidate that has just settled, and so is the latest whatever its id.
    const std::string* change = nullptr;
  };

  bool Count(const v1::Candidate& settled, Tally tally);
  void CountFailure(const v1::Candidate& failed, int sign);
  void CountMend(const v1::Candidate& parent, const v1::Candidate& child, Tally tally);
  void CountEarlierMends(int64_t child_id, Tally tally);
  void CountGain(const v1::Candidate& parent, const v1::Candidate& child, Tally tally);
  // Makes a lesson's example or mend name this candidate, or none, if the tally calls for that.
  // Returns whether it has come to name this one.
  template <typename Example>
  bool Name(const v1::Candidate& candidate, Tally tally, Example& example) const;

  storage::Journal& journal_;
  const int64_t problem_id_;
  const v1::Problem& problem_;
};

}  // namespace coppice

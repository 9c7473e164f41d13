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

  // `change` is its diff, if its parent failed. Returns whether there was anything to learn.
  bool Learn(const v1::Candidate& settled, const std::string& change) {
    return Count(settled, change, 1);
  }
  // Before it and its parent lose their results, to be verified again.
  void Unlearn(const v1::Candidate& settled) { Count(settled, "", -1); }

  // A RULED_OUT hypothesis or a MISJUDGING_TEST, which that candidate showed.
  // A `sign` of -1 takes it back.
  void Note(v1::LessonKind kind, const std::string& message, int64_t candidate_id, int sign = 1);
  void NoteRuledOut(const v1::Verdict& verdict, int64_t candidate_id, int sign = 1);
  // When it has become used up, or has ceased to be.
  void NoteApproach(const v1::Approach& approach, int64_t candidate_id);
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

  bool Count(const v1::Candidate& settled, const std::string& change, int sign);
  void CountFailure(const v1::Candidate& failed, int sign);
  void CountMend(const v1::Candidate& parent, const v1::Candidate& child, const std::string& change,
                 int sign);
  void CountEarlierMends(v1::Candidate child, int sign);
  void CountGain(const v1::Candidate& parent, const v1::Candidate& child, int sign);

  storage::Journal& journal_;
  const int64_t problem_id_;
  const v1::Problem& problem_;
};

}  // namespace coppice

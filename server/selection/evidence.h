#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/hash.h"
#include "coppice/v1/selection.pb.h"

namespace coppice {

// A trial that has yet to be made.
struct Question {
  v1::Trial trial;
  v1::Judge judge;
  // For a meta-review.
  std::vector<std::string> criticisms;
};

// The trials so far. Asking for another gives null, and notes it as wanted. `number` tells repeats
// apart.
class Evidence {
 public:
  void Add(const v1::Trial& trial) { answered_.try_emplace(trial.key(), trial); }
  // No more can be had: from now on, a missing trial is one with no answer.
  void Close() { closed_ = true; }

  const v1::Trial* Rerun(int64_t candidate_id, int number);
  const v1::Trial* Compare(const v1::Judge& judge, const std::vector<int64_t>& ids, int number,
                           int turns = 0);
  // As `Compare`, for the selector `human`.
  const v1::Trial* Choose(const v1::Manual& manual, const std::vector<int64_t>& ids);
  const v1::Trial* MetaReview(const v1::Judge& judge, std::vector<std::string> criticisms);

  bool waiting() const { return !wanted_.empty(); }
  std::vector<Question> TakeWanted() { return std::exchange(wanted_, {}); }

 private:
  const v1::Trial* Ask(v1::TaskKind kind, const std::string& key, const std::vector<int64_t>& ids,
                       Question question);

  std::map<std::string, v1::Trial> answered_;
  std::vector<Question> wanted_;
  bool closed_ = false;
};

bool IsHumanChoice(const v1::Trial& trial);

}  // namespace coppice

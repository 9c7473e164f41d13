#pragma once

#include "client/cli/command.h"
#include "client/problem_file/problem_file.h"

namespace coppice {

// The flags of `coppice try` that say what is to be done, and the problem that they make.
class TryProblem {
 public:
  void Declare(Flags& flags);
  // Of the repository that holds the present folder, or else of that folder.
  absl::StatusOr<ProblemFile> Make(const std::vector<fs::path>& skipped) const;

  bool has_tests() const { return test_ != "true"; }

 private:
  absl::StatusOr<std::string> Issue() const;
  absl::Status AddGenerators(v1::Problem& problem) const;
  absl::Status AddTests(const fs::path& top, v1::Problem& problem) const;

  std::string issue_;
  std::string issue_file_;
  std::vector<std::string> agents_;
  std::vector<std::string> recipes_;
  std::string model_;
  std::optional<int64_t> attempts_;
  std::optional<double> max_cost_;
  std::string agent_timeout_ = "1h";
  std::string test_ = "true";
  std::string test_timeout_ = "10 min";
  bool network_ = false;
  std::vector<std::string> variables_;
  std::vector<std::string> shown_;
  std::vector<std::string> included_;
  std::vector<std::string> ignored_;
  std::vector<std::string> editable_;
  std::vector<std::string> unprotected_;
  std::string by_;
};

// Equal for tries that may go on from each other: all but the number of attempts and the selectors
// is the same, the scripts that the agents run included.
std::string IdentityOf(const ProblemFile& made);

}  // namespace coppice

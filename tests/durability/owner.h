#pragma once

#include "tests/durability/host.h"

namespace coppice::durability {

// Submits problems and candidates, pauses and resumes, raises budgets, makes decisions, rescores,
// asks for selections, pages through the candidates and follows the events. It repeats each change
// until it has an answer.
class Owner {
 public:
  Owner(Timeline& timeline, Host& host, Witness& witness);

  // Whether it has no change under way, every problem has finished, and it has read every event.
  bool IsContent(storage::Reader& reader) const;

 private:
  template <typename Response>
  void Insist(
      const std::function<absl::StatusOr<Response>(Core&)>& change,
      const std::function<void(const Response&)>& overhear = [](const Response&) {});
  Submission Compose(const std::string& name);
  void Act();
  void Steer(const std::string& problem, const std::function<absl::Status(Search&)>& step);
  void Decide(const std::string& problem);
  void Rescore(const std::string& problem);
  void AddCandidate(const std::string& problem);
  void Follow();
  void Page(const std::string& token, int64_t last_id);

  Timeline& timeline_;
  Host& host_;
  Witness& witness_;
  std::vector<std::string> problems_;
  int requests_ = 0;
  int unanswered_ = 0;
  int64_t cursor_ = 0;
};

}  // namespace coppice::durability

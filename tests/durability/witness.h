#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "storage/reader.h"
#include "tests/durability/trial.h"

namespace coppice::durability {

// Keeps its own account of what the callers did and were told, and holds the database to it.
class Witness {
 public:
  template <typename... Parts>
  void Require(Checker checker, bool holds, const Parts&... otherwise) {
    if (!holds) findings.violations.try_emplace(checker, absl::StrCat(otherwise...));
  }
  void Count(const std::string& what) { ++findings.tally[what]; }

  // What callers tell it.
  void Granted(const stored::Lease& lease) { granted_.insert(lease.id()); }
  void Billed(int64_t problem, double usd) { billed_[problem] += usd; }
  // The worker has put it in its outbox.
  void Produced(const stored::Lease& lease, const v1::ReportResultRequest& report);
  void Reported(const stored::Lease& lease, const v1::ReportResultRequest& report, int64_t answer);
  void Submitted(int64_t problem, const std::string& content, int64_t answer);
  void Streamed(const v1::Event& event) { streamed_.push_back(event.SerializeAsString()); }

  // What the daemon was asked, within a transaction.
  void BeforeTransaction();
  void Renewed(int64_t lease) { renewed_.insert(lease); }
  void Released(int64_t lease) { released_.insert(lease); }
  void Registered(const v1::WorkerId& id) { registered_.push_back(id); }

  // `loaded`: the core was loaded for it. `now` is the daemon's.
  void AfterCommit(storage::Reader& reader, bool loaded, absl::Time now);
  void AfterRestart(storage::Reader& reader);
  // Once every result has been delivered, and every event read.
  void AtEnd(storage::Reader& reader);

  Findings findings;

 private:
  struct Acknowledged {
    int64_t problem;
    int64_t candidate;
    std::string content;
  };

  void CheckLeases(storage::Reader& reader, bool loaded, absl::Time now);
  void CheckResults(storage::Reader& reader, const stored::Progress& progress);
  void CheckEvents(storage::Reader& reader, const stored::Progress& progress);

  std::set<int64_t> granted_;
  // By lease.
  std::map<int64_t, int64_t> answers_;
  std::vector<Acknowledged> candidates_;
  std::map<std::string, int64_t> submitted_;
  std::vector<std::string> streamed_;
  // By problem.
  std::map<int64_t, double> billed_;
  std::map<int64_t, double> reported_usd_;
  std::map<int64_t, std::set<std::string>> proposals_;

  // When each live lease must end.
  std::map<int64_t, absl::Time> expiries_;
  std::set<int64_t> renewed_;
  std::set<int64_t> released_;
  std::vector<v1::WorkerId> registered_;
};

}  // namespace coppice::durability

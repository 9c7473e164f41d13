#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "server/search/dispatcher.h"
#include "server/search/retries.h"

namespace coppice {

struct Advice {
  std::string text;
};

// What a worker reported, ready for the writer thread.
struct Report {
  std::variant<Entry, Finding, Advice, v1::Fault> result;
  v1::Usage usage;
};

// A valid problem with its defaults filled in, ready for the writer thread.
struct Submission {
  v1::Problem problem;
  std::vector<Entry> seeds;
  // The search's seed, if the problem is new and names none.
  int64_t fresh_seed = 0;
  bool rescore = false;
};

// Why a lease ended with no report.
struct Lapse {
  enum class Kind { kReleased, kLost, kPastDeadline };
  Kind kind = Kind::kReleased;
  // Unless it was released.
  std::string how;
  bool maybe_billed = false;
};

// One problem's search, as a state machine with no thread, clock or socket of its own. The loop is
// in search.cc, and what owners do to it in search_owner.cc. A method that returns an error has
// changed nothing.
class Search {
 public:
  // Loads the problem. Its live leases must then be given to `Adopt`.
  Search(World& world, const stored::Progress& progress);
  // Stores a new problem, for `Search` to load and `Begin` to start.
  static stored::Progress Create(World& world, Submission& submission);
  void Begin(std::vector<Entry> seeds);

  // Fills in what depends on the problem, if it has a task for this worker.
  bool Grant(const Worker& worker, stored::Lease& lease);
  void Adopt(const stored::Lease& lease);
  // Takes the first report of a lease, live or lapsed.
  void Record(stored::Lease& lease, Report report);
  void End(stored::Lease& lease, const Lapse& lapse);
  bool Wants(const stored::Lease& lease) const;

  absl::StatusOr<v1::SubmitProblemResponse> Revise(Submission submission);
  absl::Status RaiseBudget(const v1::Budget& budget);
  absl::Status Pause(const std::string& message);
  absl::Status Resume();
  void Cancel();
  absl::StatusOr<v1::Candidate> Submit(Entry entry);
  absl::StatusOr<v1::Selection> Select(const std::string& method, int finalists);

  Memory memory() const { return dossier_.memory(); }

  // Counts the time that has passed, and finishes the search if it is over.
  void Review();
  // Stores what has changed. `closing` stores the elapsed time even if nothing else has.
  void Flush(bool closing = false);
  // When time alone may next change something.
  absl::Time NextWake();

  const v1::Summary& Summarize();
  bool IsRunning() const { return dossier_.summary().state() == v1::PROBLEM_STATE_RUNNING; }
  bool IsFinished() const { return dossier_.summary().state() == v1::PROBLEM_STATE_FINISHED; }
  int64_t live_leases(v1::Role role) const {
    return role == v1::ROLE_GENERATE ? generating_ : verifying_;
  }

 private:
  void RecordProposal(stored::Lease& lease, Entry entry, const v1::Usage& usage);
  void RecordVerdict(const stored::Lease& lease, Finding finding);
  // Returns whether the verdict now holds all the reviews. If not, the next is asked for.
  bool GatherReviews(const stored::Task& task, v1::Verdict& verdict);
  void RecordFault(const stored::Lease& lease, const v1::Fault& fault);
  void Disown(const stored::Lease& lease);
  std::optional<absl::Duration> TimeAllowed(const stored::Task& task, const Worker& worker) const;

  // Admits those that are not known from an earlier form of the problem.
  void Sow(std::vector<Entry> seeds);
  void Run();
  void PauseFor(v1::PauseReason reason, const std::string& message);
  // Nothing while a stop rule holds and the audit is still to be done, which this starts.
  std::optional<Ending> Over();
  void Finish(const Ending& ending);
  // Lets a finished search go on, if its ending no longer holds.
  void Reopen();
  void SetState(const v1::StateChanged& change);
  void Install(v1::Problem problem, const std::vector<std::string>& changes, bool rescored);
  absl::Status RefuseIfCancelled() const;
  absl::Status RefuseIfFinished() const;

  Dossier dossier_;
  TaskBoard tasks_;
  Tree tree_;
  Auditor auditor_;
  Ledger ledger_;
  StopRules stop_rules_;
  Dispatcher dispatcher_;
  Retries retries_;

  int64_t generating_ = 0;
  // Reviews and advice too.
  int64_t verifying_ = 0;
  absl::Time counted_until_;
  absl::Time flushed_at_;
  int64_t roster_version_ = -1;
};

}  // namespace coppice

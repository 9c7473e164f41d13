#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "server/search/amender.h"
#include "server/search/baselines.h"
#include "server/search/dispatcher.h"
#include "server/search/retries.h"
#include "server/search/selections.h"

namespace coppice {

// What a worker reported, ready for the writer thread.
struct Report {
  std::variant<Entry, Finding, Judgement, v1::TestNames, v1::Fault> result;
  v1::Usage usage;
  // See `ReportResultRequest.maybe_billed`.
  bool maybe_billed = false;
};

// A valid problem with its defaults filled in, ready for the writer thread.
struct Submission {
  v1::Problem problem;
  std::vector<Entry> seeds;
  // The search's seed, if the problem is new and names none.
  int64_t fresh_seed = 0;
  bool rescore = false;
  bool reverify = false;
  std::optional<v1::Fork> forked_from;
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
// in search.cc, its leases in search_leases.cc, and what owners do to it in search_owner.cc and
// search_decisions.cc. A method that returns an error has changed nothing.
class Search {
 public:
  // Loads the problem. Its live leases must then be given to `Adopt`.
  Search(World& world, const stored::Progress& progress);
  // Stores a new problem, for `Search` to load and `Begin` to start.
  static stored::Progress Create(World& world, Submission& submission);
  void Begin(std::vector<Entry> seeds);

  // Fills in what depends on the problem, if it has a task for this worker.
  bool Grant(const Worker& worker, stored::Lease& lease);
  // The same for a manual task. Returns the lease that holds it, if one does, and then fills in
  // nothing.
  absl::StatusOr<int64_t> Take(int64_t task_id, std::optional<absl::Duration> term,
                               stored::Lease& lease);
  void Adopt(const stored::Lease& lease);
  // Takes the first report of a lease, live or lapsed.
  void Record(stored::Lease& lease, Report report);
  void End(stored::Lease& lease, const Lapse& lapse);
  bool Wants(const stored::Lease& lease) const;
  // See `Dispatcher::AddDemand`.
  void AddDemand(const v1::Offer& offer, int64_t generating, v1::GetDemandResponse& demand) {
    if (IsRunning()) dispatcher_.AddDemand(offer, generating, demand);
  }

  absl::StatusOr<v1::SubmitProblemResponse> Revise(Submission submission);
  absl::Status RaiseBudget(const v1::Budget& budget);
  absl::Status Pause(const std::string& message);
  absl::Status Resume();
  void Cancel();
  absl::StatusOr<v1::Candidate> Submit(Entry entry);
  // The settings are valid, with their defaults filled in.
  absl::StatusOr<v1::Selection> Select(const v1::SelectionSettings& settings);
  // `entry` is the candidate of an ADD. A FORK is only recorded.
  absl::StatusOr<v1::Decision> Decide(v1::Decision decision, Entry entry = {});

  Memory memory() const { return dossier_.memory(); }
  const Strategy& strategy() { return history_.strategy(); }

  // Counts the time that has passed, and finishes the search if it is over.
  void Review();
  // Stores what has changed. `closing` stores the elapsed time even if nothing else has.
  void Flush(bool closing = false);
  // When time alone may next change something.
  absl::Time NextWake();

  v1::Summary Summarize();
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
  void RecordJudgement(const stored::Lease& lease, Judgement judgement);
  void RecordFault(const stored::Lease& lease, const v1::Fault& fault);
  void SetAside(const stored::Task& task, const std::string& why);
  void Lend(const stored::Task& task, stored::Lease& lease);
  void WarnOfUnboundedCalls(const stored::Task& task);
  void Disown(const stored::Lease& lease);
  std::optional<absl::Duration> TimeAllowed(const stored::Task& task, const Worker& worker) const;

  // Admits those that are not known from an earlier form of the problem.
  void Sow(std::vector<Entry> seeds);
  void Run();
  void PauseFor(v1::PauseReason reason, const std::string& message);
  // Nothing while a stop rule holds and `Conclude` still has work.
  std::optional<Ending> Over();
  // Starts the next step from a stop rule to a winner. Returns whether all are done.
  bool Conclude();
  void Finish(const Ending& ending);
  // Lets a finished search go on, if its ending no longer holds.
  void Reopen();
  // Brings up to date what the summary says of the present moment.
  void RefreshSummary();
  void SetState(const v1::StateChanged& change);
  void Install(v1::Problem problem, const std::vector<std::string>& changes, bool rescored);
  // Fills in what came of it.
  absl::Status CarryOut(v1::Decision& decision, Entry entry);
  // Returns whether the decision was a correction of a manual result.
  bool Correct(const v1::Decision& decision);
  absl::Status Ban(v1::Decision& decision);
  absl::Status Unban(v1::Decision& decision);
  absl::Status Choose(v1::Decision& decision);
  absl::Status SignOff(v1::Decision& decision);
  // Gives it its id and time.
  v1::Decision Numbered(v1::Decision decision) const;
  void Minute(const v1::Decision& decision);
  absl::Status RefuseIfCancelled() const;
  absl::Status RefuseIfFinished() const;

  Dossier dossier_;
  TaskBoard tasks_;
  CandidateHistory history_;
  Tree tree_;
  Amender amender_;
  Baselines baselines_;
  Rounds rounds_;
  Auditor auditor_;
  Ledger ledger_;
  Selections selections_;
  StopRules stop_rules_;
  Dispatcher dispatcher_;
  Retries retries_;

  int64_t generating_ = 0;
  // Judges' too.
  int64_t verifying_ = 0;
  absl::Time counted_until_;
  absl::Time flushed_at_;
  int64_t roster_version_ = -1;
  // Listed prices change at midnight, UTC.
  absl::Time prices_hold_until_ = absl::InfinitePast();
};

}  // namespace coppice

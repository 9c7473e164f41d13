#include "tests/durability/host.h"

#include "server/calls/reports.h"
#include "tests/durability/rebuild.h"

namespace coppice::durability {
namespace {

constexpr int64_t kEndless = std::numeric_limits<int64_t>::max();

// The bugs that are a change to the storage.
std::string SqlOf(Bug bug) {
  const auto skip = [](absl::string_view change_and_when) {
    return absl::StrCat("CREATE TEMP TRIGGER bug BEFORE ", change_and_when,
                        " BEGIN SELECT RAISE(IGNORE); END");
  };
  if (bug == Bug::kSkipsSync) return "PRAGMA synchronous = NORMAL";
  if (bug == Bug::kLosesEvents)
    return skip("INSERT ON events WHEN (SELECT count(*) FROM leases) % 5 = 0");
  if (bug == Bug::kForgetsRequests) return skip("INSERT ON requests");
  if (bug == Bug::kKeepsLessons) return skip("UPDATE ON lessons WHEN NEW.weight < OLD.weight");
  if (bug == Bug::kKeepsApproaches) return skip("DELETE ON approaches");
  return bug == Bug::kLosesLedgerRows ? skip("INSERT ON ledger WHEN NEW.lease_id % 5 = 0") : "";
}

}  // namespace

Host::Host(Timeline& timeline, Witness& witness, Bug bug)
    : timeline_(timeline),
      witness_(witness),
      bug_(bug),
      folder_(TempFolder::Create().value()),
      last_commit_(now()) {
  // Even the making of the database may be cut short.
  if (timeline_.OneIn(4)) disk_.Arm(timeline_.Between(1, 150), FaultyDisk::Fault::kHalt);
  Start();
  Strike();
}

void Host::Carry(const std::function<void()>& deliver) {
  if (timeline_.Mishap(20)) return witness_.Count("messages lost");
  timeline_.After(timeline_.Millis(1, 30), deliver);
  if (!timeline_.Mishap(15)) return;
  witness_.Count("messages repeated");
  timeline_.After(timeline_.Millis(1, 20'000), deliver);
}

void Host::NoteReply(const absl::Status& status) {
  witness_.Require(Checker::kRequests,
                   status.ok() || ReasonOf(status) != v1::ERROR_REASON_UNSPECIFIED,
                   "an error has no reason: ", status.message());
}

void Host::Take(Job job) {
  if (database_ == nullptr) return;
  queue_.push_back(std::move(job));
  if (queue_.size() > 1) return;
  // Now and then the disk stalls for longer than a lease lasts.
  timeline_.After(timeline_.Millis(1, timeline_.Mishap(200) ? 15'000 : 40), [this] { Commit(); });
}

void Host::Commit() {
  const std::vector<Job> group = std::exchange(queue_, {});
  if (group.empty()) return;
  const bool loads = core_ == nullptr;
  witness_.BeforeTransaction();
  const absl::Status status = database_->Write([&] {
    if (loads) LoadCore();
    core_->Advance(now());
    for (const Job& job : group) job.run(*core_);
    if (bug_ != Bug::kNeverExpires) core_->Expire();
    core_->Flush();
  });
  witness_.Count(status.ok() ? "commits" : "commits failed");
  if (status.ok()) {
    last_commit_ = now();
    Inspect([&](storage::Reader& reader) { witness_.AfterCommit(reader, loads, now()); });
    CheckDerived();
  } else {
    core_.reset();
  }
  if (disk_.halted()) return Crash();
  for (const Job& job : group) job.reply(status);
}

void Host::CheckDerived() {
  // A rebuild needs room to write.
  if (full_) return;
  const FaultyDisk::Calm calm(disk_);
  storage::Journal& journal = database_->journal();
  if (std::exchange(checked_cursor_, journal.Cursor()) == journal.Cursor()) return;
  std::vector<stored::Progress> problems;
  journal.VisitProgress(0, [&](const stored::Progress& progress) {
    problems.push_back(progress);
    return true;
  });
  for (const stored::Progress& progress : problems) {
    auto difference = DifferenceFromRebuild(journal, progress);
    // A finished search is not kept in memory.
    if (!difference && progress.summary().state() != v1::PROBLEM_STATE_FINISHED)
      difference =
          DifferenceInPolicy(journal, *core_->Find(progress.summary().name()).value(), progress);
    witness_.Require(Checker::kDerived, !difference, difference.value_or(""));
  }
}

void Host::LoadCore() {
  storage::Journal& journal = database_->journal();
  if (bug_ == Bug::kForgetsReserves) {
    for (stored::Lease& lease : journal.LiveLeases()) {
      lease.clear_reserved();
      journal.PutLease(lease);
    }
  }
  core_ = std::make_unique<Core>(journal, bug_ == Bug::kCountsDowntime ? last_commit_ : now());
}

absl::StatusOr<int64_t> Host::Record(Core& core, const v1::ReportResultRequest& request) {
  Report report;
  RETURN_IF_ERROR(backend_->database.Read([&](storage::Reader& reader) -> absl::Status {
    ASSIGN_OR_RETURN(report, PrepareReport(backend_->plans, reader, Caller(), request));
    return absl::OkStatus();
  }));
  ASSIGN_OR_RETURN(stored::Lease lease, FindLease(core.journal(), request.lease_token()));
  if (lease.state() == stored::LEASE_STATE_LAPSED) {
    witness_.Count("late results");
    if (bug_ == Bug::kDropsLateResults) report.result = v1::Fault();
  } else if (lease.state() == stored::LEASE_STATE_REPORTED) {
    witness_.Count("repeated results");
    if (bug_ == Bug::kForgetsReports) {
      lease.set_state(stored::LEASE_STATE_LAPSED);
      core.journal().PutLease(lease);
      report.usage.Clear();
    }
  }
  return core.Record(request.lease_token(), std::move(report));
}

bool Host::Inspect(absl::FunctionRef<void(storage::Reader&)> look) {
  if (database_ == nullptr) return false;
  const FaultyDisk::Calm calm(disk_);
  storage::Reader reader(database_->writer());
  look(reader);
  return true;
}

void Host::Start() {
  const bool may_fail = disk_.armed() || full_;
  auto opened = storage::Database::OpenToWrite(folder_.path() / "trial.db");
  if (!opened.ok()) {
    witness_.Require(Checker::kDurable, may_fail, opened.status().message());
    witness_.Count("starts failed");
    return Crash();
  }
  database_ = *std::move(opened);
  backend_ = std::make_unique<Backend>(*database_);
  Inspect([&](storage::Reader& reader) {
    database_->writer().RunScript(SqlOf(bug_));
    witness_.AfterRestart(reader);
  });
}

void Host::Crash() {
  disk_.Halt();
  queue_.clear();
  core_.reset();
  backend_.reset();
  database_.reset();
  const bool power = timeline_.OneIn(2);
  witness_.Count(power ? "power cuts" : "kills");
  power ? disk_.CutPower(timeline_.random()) : disk_.Revive();
  // The daemon's clock is steady while it runs, so only a new process can find it set back.
  if (timeline_.Mishap(4)) {
    witness_.Count("clock jumps");
    skew_ += timeline_.Millis(-100'000, 3'600'000 * timeline_.Between(0, 1));
  }
  if (timeline_.Mishap(4)) disk_.Arm(timeline_.Between(1, 60), FaultyDisk::Fault::kHalt);
  timeline_.After(timeline_.Millis(10, timeline_.Mishap(4) ? 25'000 : 1000), [this] { Start(); });
}

void Host::Strike() {
  disk_.SetCapacity(kEndless);
  full_ = false;
  if (!timeline_.stormy) return disk_.Arm(0, FaultyDisk::Fault::kError);
  timeline_.After(timeline_.Millis(500, 12'000), [this] { Strike(); });
  if (database_ == nullptr) return;
  switch (timeline_.Between(0, 5)) {
    case 0:
      return Crash();
    case 1:
    case 2:
      return disk_.Arm(timeline_.Between(1, 150), FaultyDisk::Fault::kHalt);
    case 3:
      return disk_.Arm(timeline_.Between(1, 150), FaultyDisk::Fault::kError);
    case 4:
      witness_.Count("full disks");
      full_ = true;
      return disk_.SetCapacity(disk_.used() + timeline_.Between(0, 100'000));
    default:
      witness_.Count("clock jumps");
      skew_ += timeline_.Millis(1, 30'000);
  }
}

}  // namespace coppice::durability

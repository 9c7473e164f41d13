// Each disk operation of a database's life fails in turn, or is the one at which the power goes.

#include <set>

#include "absl/time/clock.h"
#include "base/limits.h"
#include "base/problem/defaults.h"
#include "server/engine/engine.h"
#include "storage/invariants.h"
#include "storage/schema.h"
#include "tests/durability/faulty_disk.h"
#include "tests/support.h"

namespace coppice::durability {
namespace {

using Fault = FaultyDisk::Fault;
using Step = std::function<void(Core&)>;

Submission Named(const std::string& name, size_t statement_bytes = 1) {
  Submission submission = {.problem = Proto<v1::Problem>("stages {worker: 'any'}")};
  submission.problem.set_name(name);
  submission.problem.set_statement(std::string(statement_bytes, 's'));
  FillDefaults(submission.problem);
  return submission;
}

Step Add(const std::string& problem, int x) {
  return [=](Core& core) {
    v1::Proposal proposal;
    proposal.set_content(absl::StrCat("x = ", x));
    Entry entry = Screen(Named(problem).problem, std::nullopt, proposal);
    entry.candidate.set_origin(v1::ORIGIN_SUBMITTED);
    Must(Must(core.Find(problem))->Submit(entry));
  };
}

// Every step but the sweeping adds events, so the cursor tells how far it has come.
std::vector<Step> Life() {
  const Step sweep = [](Core&) {};
  return {[](Core& core) { Must(core.Submit(Named("a", 20'000))); },
          Add("a", 1),
          [](Core& core) { Must(core.Submit(Named("b"))); },
          Add("b", 2),
          [](Core& core) {
            Must(core.Find("a"))->Cancel();
            Must(core.Delete("a"));
          },
          sweep,
          sweep,
          Add("b", 3)};
}

// The cursor after each step that was acknowledged.
std::vector<int64_t> Live(const fs::path& path, FaultyDisk& disk) {
  std::vector<int64_t> cursors = {0};
  const auto database = storage::Database::OpenToWrite(path);
  std::unique_ptr<Core> core;
  for (const Step& step : Life()) {
    int64_t cursor = 0;
    if (!database.ok() || disk.halted()) break;
    const absl::Status status = (*database)->Write([&] {
      if (core == nullptr) core = std::make_unique<Core>((*database)->journal(), absl::UnixEpoch());
      step(*core);
      core->Flush();
      cursor = (*database)->journal().Cursor();
    });
    if (!status.ok()) break;
    cursors.push_back(cursor);
  }
  return cursors;
}

class EachOperation : public testing::TestWithParam<Fault> {};

TEST_P(EachOperation, LeavesTheLastAcknowledgedStepOrTheNextWhole) {
  std::vector<int64_t> whole;
  int nth = 0;
  for (bool struck = true; struck; ++nth) {
    const TempFolder folder = Must(TempFolder::Create());
    const fs::path path = folder.path() / "test.db";
    FaultyDisk disk;
    disk.Arm(nth, GetParam());
    const std::vector<int64_t> done = Live(path, disk);
    if (nth == 0) whole = done;
    struck = !disk.armed();
    disk.Arm(0, GetParam());
    std::mt19937_64 random(nth);
    disk.CutPower(random);

    const auto database = Must(storage::Database::OpenToWrite(path));
    ASSERT_THAT(database->journal().Cursor(),
                testing::AnyOf(done.back(), whole[std::min(done.size(), whole.size() - 1)]))
        << "operation " << nth;
    ASSERT_THAT(storage::CheckInvariants(database->journal()).defects(), testing::IsEmpty())
        << "operation " << nth;
  }
  EXPECT_EQ(whole.size(), Life().size() + 1);
  EXPECT_GT(nth, 100);
  RecordProperty("operations", nth);
}

INSTANTIATE_TEST_SUITE_P(Disk, EachOperation, testing::Values(Fault::kError, Fault::kHalt));

TEST(Disk, AMigrationThatIsCutShortLeavesTheOldFormatOrTheNewAndItsBackup) {
  std::set<int64_t> versions;
  bool struck = true;
  for (int nth = 1; struck; ++nth) {
    const TempFolder folder = Must(TempFolder::Create());
    const fs::path path = folder.path() / "test.db";
    std::vector<const char*> scripts = {"CREATE TABLE t (a); INSERT INTO t VALUES (7)"};
    FaultyDisk disk;
    try {
      storage::Connection connection(path, storage::Connection::Mode::kWrite);
      connection.RunScript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
      storage::Migrate(connection, scripts);
      scripts.insert(scripts.end(), {"UPDATE t SET a = a + 1", "UPDATE t SET a = a * 10"});
      disk.Arm(nth, Fault::kHalt);
      storage::Migrate(connection, scripts);
    } catch (const storage::StorageError&) {
      ASSERT_TRUE(disk.halted());
    }
    struck = !disk.armed();
    disk.Arm(0, Fault::kHalt);
    std::mt19937_64 random(nth);
    disk.CutPower(random);

    storage::Connection after(path, storage::Connection::Mode::kWrite);
    const int64_t version = storage::SchemaVersion(after, 3);
    versions.insert(version);
    ASSERT_EQ(after.Integer("SELECT a FROM t"), version == 1 ? 7 : 80) << "operation " << nth;
    if (version == 1) continue;
    storage::Connection backup(path.string() + ".v1.backup", storage::Connection::Mode::kRead);
    ASSERT_EQ(backup.Integer("SELECT a FROM t"), 7);
  }
  EXPECT_THAT(versions, ElementsAre(1, 3));
}

TEST(Disk, WhenFullItRefusesWritesServesReadsAndRecoversByItself) {
  FaultyDisk disk;
  const TempFolder folder = Must(TempFolder::Create());
  const auto database = Must(storage::Database::OpenToWrite(folder.path() / "test.db"));
  const auto engine = Must(Engine::Start(*database));
  const auto submit = [&](const std::string& name) {
    return engine->Call([&](Core& core) { return core.Submit(Named(name, 100'000)).status(); });
  };
  Must(submit("before"));
  disk.SetCapacity(disk.used());

  const absl::Status refusal = submit("during");
  EXPECT_EQ(ReasonOf(refusal), v1::ERROR_REASON_STORAGE_FAILED);
  EXPECT_THAT(MessageOf(refusal), HasSubstr("disk is full"));
  EXPECT_FALSE(engine->Health().ok());
  Must(database->Read([](storage::Reader& reader) {
    EXPECT_FALSE(reader.FindProgress("during"));
    return reader.RequireProgress("before").status();
  }));

  disk.SetCapacity(kGiB);
  for (int tries = 0; tries < 1200 && !engine->Health().ok(); ++tries)
    absl::SleepFor(absl::Milliseconds(50));
  Must(engine->Health());
  Must(submit("after"));
}

}  // namespace
}  // namespace coppice::durability

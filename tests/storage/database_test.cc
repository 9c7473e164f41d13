#include "storage/database.h"

#include "base/limits.h"
#include "storage/schema.h"
#include "tests/support.h"

namespace coppice::storage {
namespace {

class DatabaseTest : public testing::Test {
 protected:
  const TempFolder folder_ = Must(TempFolder::Create());
  const fs::path path_ = folder_.path() / "test.db";
};

TEST_F(DatabaseTest, CommitsReachTheDiskBeforeTheyReturn) {
  const auto database = Must(Database::OpenToWrite(path_));
  EXPECT_EQ(database->writer().Integer("PRAGMA synchronous"), 2);
  EXPECT_EQ(database->writer().Integer("SELECT journal_mode = 'wal' FROM pragma_journal_mode"), 1);
}

TEST_F(DatabaseTest, KeepsASecondWriterOutButNotAReader) {
  const auto first = Must(Database::OpenToWrite(path_));
  fs::create_symlink(path_, folder_.path() / "alias.db");
  EXPECT_THAT(MessageOf(Database::OpenToWrite(folder_.path() / "alias.db").status()),
              HasSubstr("in use"));
  EXPECT_TRUE(Database::OpenToRead(path_).ok());
}

TEST_F(DatabaseTest, RefusesANewerFileUntouched) {
  Must(Database::OpenToWrite(path_))->writer().RunScript("PRAGMA user_version = 999");
  const std::string before = Must(ReadFile(path_, kGiB));
  EXPECT_THAT(MessageOf(Database::OpenToWrite(path_).status()), HasSubstr("newer"));
  EXPECT_THAT(MessageOf(Database::OpenToRead(path_).status()), HasSubstr("newer"));
  EXPECT_EQ(Must(ReadFile(path_, kGiB)), before);
}

TEST_F(DatabaseTest, RefusesAForeignFileUntouched) {
  Connection(path_, Connection::Mode::kWrite).RunScript("CREATE TABLE recipes (name)");
  const std::string before = Must(ReadFile(path_, kGiB));
  EXPECT_THAT(MessageOf(Database::OpenToWrite(path_).status()),
              HasSubstr("not a Coppice database"));
  EXPECT_EQ(Must(ReadFile(path_, kGiB)), before);
}

TEST_F(DatabaseTest, MigratesWhollyOrNotAtAll) {
  Connection connection(path_, Connection::Mode::kWrite);
  std::vector<const char*> scripts = {"CREATE TABLE t (a); INSERT INTO t VALUES (7)"};
  Migrate(connection, scripts);
  scripts.insert(scripts.end(), {"ALTER TABLE t ADD b DEFAULT 1", "nonsense"});
  EXPECT_THROW(Migrate(connection, scripts), StorageError);
  EXPECT_EQ(SchemaVersion(connection, 3), 1);
  scripts.back() = "UPDATE t SET b = b + a";
  Migrate(connection, scripts);
  EXPECT_EQ(SchemaVersion(connection, 3), 3);
  EXPECT_EQ(connection.Integer("SELECT b FROM t"), 8);
}

TEST_F(DatabaseTest, ClearsAwayAnUploadThatACrashCutShort) {
  auto database = Must(Database::OpenToWrite(path_));
  Must(database->Write(
      [&] { database->journal().AddChunk(database->journal().StartBlob(), 0, Pack("half")); }));
  database.reset();
  EXPECT_EQ(Must(Database::OpenToWrite(path_))->writer().Integer("SELECT count(*) FROM chunks"), 0);
}

}  // namespace
}  // namespace coppice::storage

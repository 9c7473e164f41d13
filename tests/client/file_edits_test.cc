#include "client/worker/generators/file_edits.h"

#include "tests/support.h"

namespace coppice {
namespace {

using Files = std::map<std::string, std::string>;

std::string Block(const std::string& search, const std::string& replace) {
  return "<<<<<<< SEARCH\n" + search + "\n=======\n" + replace + "\n>>>>>>> REPLACE\n";
}

TEST(FileEdits, GoToTheFilesThatTheyStandUnder) {
  Files files = {{"a.py", "x = 1\n"}, {"lib/b.py", "x = 1\r\n"}};
  const std::string reply = "**a.py**\n```python\n" + Block("x = 1", "x = 2") +
                            "```\n### `lib/b.py`\n" + Block("x = 1", "x = 3") +
                            "New file: lib/c.py\n```python\nz = 1\n```\n";
  EXPECT_FALSE(EditFiles(reply, files).has_failure());
  EXPECT_EQ(files,
            (Files{{"a.py", "x = 2\n"}, {"lib/b.py", "x = 3\r\n"}, {"lib/c.py", "z = 1\n"}}));
}

TEST(FileEdits, WithNoPathABlockMustFitOneFile) {
  Files files = {{"a.py", "x = 1\ny = 1\n"}, {"b.py", "x = 1\n"}};
  EXPECT_EQ(EditFiles(Block("x = 1", "x = 2"), files).failure().kind(),
            v1::FAILURE_KIND_SEARCH_AMBIGUOUS);
  EXPECT_FALSE(EditFiles(Block("y = 1", "y = 2"), files).has_failure());
  EXPECT_EQ(files["a.py"], "x = 1\ny = 2\n");
}

TEST(FileEdits, AFileThatHoldsAFenceIsReadWholeOrFails) {
  Files files;
  const std::string guide = "Run:\n```sh\nmake\n```\nThat is all.\n";
  EXPECT_FALSE(
      EditFiles("a.md\n```md\n" + guide + "```\nb.md\n```\nB\n```\n", files).has_failure());
  EXPECT_EQ(files, (Files{{"a.md", guide}, {"b.md", "B\n"}}));
  EXPECT_EQ(
      EditFiles("a.md\n```md\nRun:\n```\nmake\n```\nThat is all.\n```\n", files).failure().kind(),
      v1::FAILURE_KIND_NO_EDIT);
}

TEST(FileEdits, AReplyThatIsCutOffOrHasNoEditFails) {
  Files files = {{"a.py", "x = 1\n"}};
  EXPECT_EQ(EditFiles("a.py\n```python\nx = 2\n", files).failure().kind(),
            v1::FAILURE_KIND_TRUNCATED);
  EXPECT_EQ(EditFiles("I would change a.py.", files).failure().kind(), v1::FAILURE_KIND_NO_EDIT);
}

}  // namespace
}  // namespace coppice

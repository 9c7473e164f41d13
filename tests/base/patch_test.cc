#include "base/patch/patch.h"

#include <map>

#include "base/patch/apply.h"
#include "base/patch/edits.h"
#include "base/patch/gate.h"
#include "tests/support.h"

namespace coppice {
namespace {

using Files = std::map<std::string, std::string>;

std::string Adding(const std::string& line, const std::string& path = "a.py", int at = 1) {
  return absl::StrCat("--- a/", path, "\n+++ b/", path, "\n@@ -", at, ",2 +", at,
                      ",3 @@\n if a:\n+", line, "\n     b()\n");
}

absl::StatusOr<PatchedFiles> Apply(const std::string& patch, const Files& files) {
  return ApplyPatch(
      Must(ParsePatch(patch)), [&](const std::string& path) -> absl::StatusOr<MaybeFile> {
        return files.contains(path) ? MaybeFile(FileState{files.at(path)}) : std::nullopt;
      });
}

CheckedPatch Check(const std::string& patch, const Files& files,
                   const std::string& repository = "") {
  auto problem = Proto<v1::Problem>("repository {" + repository + "}");
  for (const auto& [path, content] : files) problem.add_files()->set_path(path);
  return CheckPatch(problem, patch, [&](const v1::File& file) { return files.at(file.path()); });
}

std::string Class(const std::string& patch) { return ClassOf(Must(ParsePatch(patch))); }

TEST(Patch, AHunkMayMoveButItsContextMustMatch) {
  EXPECT_EQ(Must(Apply(Adding("    c()"), {{"a.py", "x\nif a:\n    b()\n"}})).at("a.py")->content,
            "x\nif a:\n    c()\n    b()\n");
  EXPECT_THAT(MessageOf(Apply(Adding("    c()"), {{"a.py", "if z:\n    b()\n"}}).status()),
              HasSubstr("a.py"));
}

TEST(Patch, CreatesDeletesAndRenames) {
  const PatchedFiles after =
      Must(Apply("diff --git a/new b/new\nnew file mode 100755\n--- /dev/null\n+++ b/new\n@@ -0,0 "
                 "+1 @@\n+x\n\\ No newline at end of file\n"
                 "diff --git a/gone b/gone\ndeleted file mode 100644\n--- a/gone\n+++ "
                 "/dev/null\n@@ -1 +0,0 @@\n--- y\n"
                 "diff --git a/old name b/other name\nsimilarity index 100%\nrename from old "
                 "name\nrename to other name\n",
                 {{"gone", "-- y\n"}, {"old name", "z\n"}}));
  EXPECT_EQ(after, (PatchedFiles{{"new", FileState{"x", true}},
                                 {"gone", std::nullopt},
                                 {"old name", std::nullopt},
                                 {"other name", FileState{"z\n"}}}));
}

TEST(Patch, ClassesIgnoreCommentsAndLayoutAndNothingElse) {
  const std::string original = Class(Adding("    go('a b')"));
  EXPECT_EQ(original, Class(Adding("    go( 'a b' )  # why")));
  for (const std::string& other :
       {Adding("    go('ab')"), Adding("go('a b')"), Adding("    go('a b')", "b.py"),
        Adding("    go('a b')", "a.py", 50)})
    EXPECT_NE(original, Class(other)) << other;
  EXPECT_EQ(Class(Adding("    # only a comment")), "");
}

TEST(Patch, TheGateKeepsTestsAndOtherFoldersOutOfReach) {
  const std::string text = "if a:\n    b()\n";
  const Files files = {
      {"a.py", text}, {"src/b.py", text}, {"tests/a.py", text}, {"conftest.py", text}};
  const auto kind = [&](const std::string& path, const std::string& repository = "") {
    return Check(Adding("    c()", path), files, repository).failure.value_or(v1::Failure()).kind();
  };
  EXPECT_EQ(kind("a.py"), v1::FAILURE_KIND_UNSPECIFIED);
  EXPECT_EQ(kind("tests/a.py"), v1::FAILURE_KIND_PROTECTED_PATH);
  EXPECT_EQ(kind("conftest.py"), v1::FAILURE_KIND_PROTECTED_PATH);
  EXPECT_EQ(kind("tests/a.py", "unprotected: 'tests'"), v1::FAILURE_KIND_UNSPECIFIED);
  EXPECT_EQ(kind("a.py", "editable: 'src'"), v1::FAILURE_KIND_PROTECTED_PATH);
  for (const char* path : {"../up", ".git/config", "src/../tests/a.py"})
    EXPECT_TRUE(
        Check(absl::StrCat("--- /dev/null\n+++ b/", path, "\n@@ -0,0 +1 @@\n+x\n"), files).failure)
        << path;
}

TEST(Patch, MarkersHoldInEveryFile) {
  const Files files = {{"a.py", "if a:\n    b()\n# EVOLVE-BLOCK-START\n# EVOLVE-BLOCK-END\n"},
                       {"b.py", "# EVOLVE-BLOCK-START\nif a:\n    b()\n# EVOLVE-BLOCK-END\n"}};
  EXPECT_FALSE(Check(Adding("    c()", "b.py", 2), files).failure);
  EXPECT_EQ(Check(Adding("    c()", "b.py", 2) + Adding("    c()"), files)
                .failure.value_or(v1::Failure())
                .kind(),
            v1::FAILURE_KIND_OUTSIDE_BLOCK);
}

TEST(Patch, WithTheFileAtHandACommentSignInALongStringIsKept) {
  const auto same = [](const std::string& text) {
    return Check(Adding("# one"), {{"a.py", text}}).fingerprint ==
           Check(Adding("# two"), {{"a.py", text}}).fingerprint;
  };
  EXPECT_TRUE(same("if a:\n    b()\n"));
  EXPECT_FALSE(same("s = \"\"\"\nif a:\n    b()\n\"\"\"\n"));
}

}  // namespace
}  // namespace coppice

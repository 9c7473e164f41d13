#include "base/problem/lesson_text.h"
#include "server/memory/recall.h"
#include "tests/server/core_harness.h"

namespace coppice {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;

class Remembering : public CoreTest {
 protected:
  v1::Lesson Add(const std::string& message, v1::LessonKind kind = v1::LESSON_KIND_RULED_OUT,
                 const std::string& space = "p") {
    const auto problem = Proto<v1::Problem>("memory {namespace: '" + space + "'}");
    return Do([&] { return Memory(database_->journal(), 1, problem).Add(kind, message, false); });
  }

  void Update(const v1::Lesson& lesson, const std::string& change) {
    const auto problem = Proto<v1::Problem>("memory {namespace: 'p'}");
    const auto request = Proto<v1::UpdateLessonRequest>(absl::StrCat("id: ", lesson.id(), change));
    Must(Do([&] { return Memory(database_->journal(), 1, problem).Update(request); }));
  }

  static std::vector<std::string> Messages(const std::vector<v1::Lesson>& lessons) {
    std::vector<std::string> messages(lessons.size());
    std::ranges::transform(lessons, messages.begin(), &v1::Lesson::message);
    return messages;
  }
  std::vector<std::string> Recalled(const std::string& text, int most = 4) {
    return Messages(recaller_.Recall(database_->journal(), {.text = text}, most, 3000));
  }
  std::vector<std::string> Found(const std::string& words) {
    return Messages(SearchLessons(database_->journal(), "p", words, 9));
  }

 private:
  Recaller recaller_ = Recaller("p");
};

TEST_F(Remembering, AWordThatWasAskedBeforeFindsANewLesson) {
  for (int i = 0; i < 10; ++i) Add(absl::StrCat("the loop ", i, " does not end"));
  EXPECT_THAT(Recalled("cholesky"), testing::Not(testing::Contains("cholesky fails")));
  Add("cholesky fails");
  for (int i = 0; i < 10; ++i) Add(absl::StrCat("the step ", i, " does not end"));
  EXPECT_EQ(Recalled("cholesky").at(0), "cholesky fails");
}

TEST_F(Remembering, ARareWordFindsAnOldLesson) {
  Add("the Cholesky factor of the matrix does not exist");
  Add("矩阵奇异，无法求逆");
  for (int i = 0; i < 60; ++i) Add(absl::StrCat("the step ", i, " of the loop 无法结束"));
  EXPECT_EQ(Recalled("speed up the cholesky step").at(0),
            "the Cholesky factor of the matrix does not exist");
  EXPECT_EQ(Recalled("这个矩阵无法使用").at(0), "矩阵奇异，无法求逆");
  EXPECT_THAT(Found("逆"), ElementsAre("矩阵奇异，无法求逆"));
}

TEST_F(Remembering, QueriesAreWordsAndNamespacesAreApart) {
  Add("OverflowError near the pole");
  Add("overflow elsewhere", v1::LESSON_KIND_NOTE, "other");
  EXPECT_THAT(Found(R"(overflow" OR * NEAR( terms:)"), ElementsAre("OverflowError near the pole"));
  EXPECT_THAT(Found("elsewhere"), IsEmpty());
  EXPECT_THAT(Found("\"*"), IsEmpty());
}

TEST_F(Remembering, PinnedComesFirstAndRetiredNever) {
  const v1::Lesson first = Add("first");
  const v1::Lesson second = Add("second");
  Add("third");
  Update(first, " pinned: true");
  Update(second, " retired: true");
  EXPECT_THAT(Recalled("second"), ElementsAre("first", "third"));
  EXPECT_THAT(Recalled("", 1), ElementsAre("first", "third"));
  EXPECT_THAT(Found("second"), Contains("second"));
}

TEST_F(Remembering, RecallStaysInsideItsSize) {
  for (int i = 0; i < 20; ++i) Add(absl::StrCat(i, std::string(900, 'x')));
  size_t bytes = 0;
  for (const v1::Lesson& lesson : Recaller("p").Recall(database_->journal(), {}, 20, 3000))
    bytes += LessonText(lesson).size();
  EXPECT_GT(bytes, 2000);
  EXPECT_LE(bytes, 3000);
}

TEST_F(Remembering, ARescoreTakesFailuresBackAndNamesTheTestThatMisjudged) {
  Begin();
  Propose(Acquire("g"), "x = 1");
  Judge(Acquire("v"),
        "ruled_out: 'luck' "
        "failure {kind: FAILURE_KIND_INVALID message: 'off' signal {failing_tests: 'test_edge'}}");
  EXPECT_THAT(Recalled(""), ElementsAre("off, in test_edge", "luck"));
  Must(TrySubmit("stages {name: 'mended' worker: 'any'}", true));
  while (const MaybeLease lease = TryAcquire("v")) Score(*lease, 0);
  EXPECT_THAT(Recalled(""), ElementsAre("test_edge"));
}

}  // namespace
}  // namespace coppice

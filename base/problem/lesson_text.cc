#include "base/problem/lesson_text.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"

namespace coppice {
namespace {

std::string FailureText(const v1::Lesson& lesson) {
  std::string text = absl::StrCat(
      "Failed ", lesson.count() == 1 ? "once" : absl::StrCat(lesson.count(), " times"));
  if (!lesson.approaches().empty())
    absl::StrAppend(&text, " (with ", OneLine(absl::StrJoin(lesson.approaches(), ", "), 100), ")");
  absl::StrAppend(&text, ": ", lesson.message());
  const v1::Mend& mend = lesson.mend();
  if (!mend.idea().empty() || !mend.change().empty())
    absl::StrAppend(&text, "\nMended by: ", mend.idea(), mend.change().empty() ? "" : "\n",
                    mend.change());
  return text;
}

std::string Words(const v1::Lesson& lesson) {
  switch (lesson.kind()) {
    case v1::LESSON_KIND_FAILURE:
      return FailureText(lesson);
    case v1::LESSON_KIND_WORKED:
      return absl::StrCat(
          "Worked: ", lesson.message(), ", gains: ", lesson.count(),
          lesson.example().idea().empty() ? "" : ". The latest: ", lesson.example().idea());
    case v1::LESSON_KIND_RULED_OUT:
      return "Ruled out: " + lesson.message();
    case v1::LESSON_KIND_MISJUDGING_TEST:
      return "A test that has misjudged: " + lesson.message();
    case v1::LESSON_KIND_ADVICE:
      return "Advice: " + lesson.message();
    case v1::LESSON_KIND_CRITICISM:
      return "Judges keep criticising: " + lesson.message();
    default:
      return "Note: " + lesson.message();
  }
}

}  // namespace

std::string LessonText(const v1::Lesson& lesson) {
  return absl::StrReplaceAll(absl::StrCat("- ", Words(lesson)), {{"\n", "\n  "}});
}

}  // namespace coppice

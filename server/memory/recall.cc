#include "server/memory/recall.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_join.h"
#include "base/problem/lesson_text.h"
#include "server/memory/terms.h"

namespace coppice {
namespace {

constexpr size_t kMostTerms = 24;
constexpr int kMatchesForEachTerm = 32;
// More do not fit in a brief.
constexpr int kMostPinned = 200;

using Scores = std::map<int64_t, double>;

// FTS5's own ranking visits every match. Here a term counts only for its newest few, which are all
// of them for the rare terms that say the most. How far back those reach tells how common it is.
Scores ScoreByTerms(storage::Reader& reader, const std::vector<std::string>& terms, int depth) {
  const auto total = static_cast<double>(reader.LastLessonId());
  Scores scores;
  for (const std::string& term : terms) {
    const std::vector<int64_t> ids = reader.MatchLessons(term, depth);
    if (ids.empty()) continue;
    const double span =
        std::ssize(ids) < depth ? total : total - static_cast<double>(ids.back()) + 1;
    for (const int64_t id : ids) scores[id] += std::log1p(span / static_cast<double>(ids.size()));
  }
  return scores;
}

std::vector<v1::Lesson> Best(storage::Reader& reader, const std::string& space,
                             const Scores& scores, int most) {
  std::vector<std::pair<double, int64_t>> order;
  for (const auto& [id, score] : scores) order.emplace_back(score, id);
  std::ranges::sort(order, std::greater<>());
  std::vector<v1::Lesson> lessons;
  for (const auto& [score, id] : order) {
    if (std::ssize(lessons) == most) break;
    if (auto lesson = reader.FindLesson(space, id); lesson && lesson->count() > 0)
      lessons.push_back(*std::move(lesson));
  }
  return lessons;
}

class Basket {
 public:
  Basket(const Cue& cue, int most, int64_t bytes) : cue_(cue), most_(most), bytes_left_(bytes) {}

  bool IsFull() const { return std::ssize(lessons_) == most_; }

  // Takes at most `share` of them, in order.
  void Offer(std::vector<v1::Lesson> offered, int share) {
    for (v1::Lesson& lesson : offered) {
      if (share == 0 || IsFull()) return;
      if (lesson.retired() || lesson.count() == 0 || (!lesson.pinned() && !cue_.suits(lesson)) ||
          std::ranges::count(lessons_, lesson.id(), &v1::Lesson::id) > 0)
        continue;
      if (SizeOf(lesson) > bytes_left_ && lesson.has_mend()) lesson.mutable_mend()->clear_change();
      if (SizeOf(lesson) > bytes_left_) continue;
      bytes_left_ -= SizeOf(lesson);
      lesson.mutable_example()->clear_signal();
      lessons_.push_back(std::move(lesson));
      --share;
    }
  }

  std::vector<v1::Lesson> Take() { return std::move(lessons_); }

 private:
  // With what a quotation adds to each line.
  static int64_t SizeOf(const v1::Lesson& lesson) {
    const std::string text = LessonText(lesson);
    return std::ssize(text) + 3 * (1 + std::ranges::count(text, '\n'));
  }

  const Cue& cue_;
  const int most_;
  int64_t bytes_left_;
  std::vector<v1::Lesson> lessons_;
};

}  // namespace

std::vector<v1::Lesson> Recall(storage::Reader& reader, const std::string& space, const Cue& cue,
                               int most, int64_t bytes) {
  if (reader.LastLessonId() == 0) return {};
  std::vector<v1::Lesson> pinned = reader.PinnedLessons(space, kMostPinned);
  Basket basket(cue, most + static_cast<int>(pinned.size()), bytes);
  basket.Offer(std::move(pinned), kMostPinned);
  if (cue.pinned_only) return basket.Take();
  const int few = std::max(1, most / 4);
  const auto commonest = [&](v1::LessonKind kind, int share) {
    if (!basket.IsFull()) basket.Offer(reader.CommonestLessons(space, kind, most), share);
  };

  // The brief tells of these failures anyway, so a lesson adds something only if it holds a mend.
  std::vector<v1::Lesson> kin;
  for (const std::string& signature : cue.signatures) {
    if (auto lesson = reader.FindLesson(space, v1::LESSON_KIND_FAILURE, signature);
        lesson && lesson->has_mend())
      kin.push_back(*std::move(lesson));
  }
  basket.Offer(std::move(kin), few);
  commonest(v1::LESSON_KIND_FAILURE, few);
  commonest(v1::LESSON_KIND_ADVICE, 1);
  commonest(v1::LESSON_KIND_CRITICISM, 1);
  commonest(v1::LESSON_KIND_NOTE, few);
  if (!basket.IsFull())
    basket.Offer(
        Best(reader, space,
             ScoreByTerms(reader, TermsToFind(space, cue.text, kMostTerms), kMatchesForEachTerm),
             most),
        few);
  for (const int share : {1, most}) {
    for (const v1::LessonKind kind :
         {v1::LESSON_KIND_RULED_OUT, v1::LESSON_KIND_WORKED, v1::LESSON_KIND_MISJUDGING_TEST,
          v1::LESSON_KIND_NOTE, v1::LESSON_KIND_FAILURE})
      commonest(kind, share);
  }
  return basket.Take();
}

std::vector<v1::Lesson> SearchLessons(storage::Reader& reader, const std::string& space,
                                      const std::string& words, int most) {
  const std::vector<std::string> terms = TermsToFind(space, words, kMostTerms);
  if (terms.empty()) return {};
  Scores scores = ScoreByTerms(reader, terms, std::max(most, kMatchesForEachTerm));
  for (const int64_t id : reader.MatchLessons(absl::StrJoin(terms, " AND "), most))
    scores[id] = HUGE_VAL;
  return Best(reader, space, scores, most);
}

}  // namespace coppice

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
constexpr size_t kMostTermsKept = 1024;
// More do not fit in a brief.
constexpr int kMostPinned = 200;

using Scores = absl::flat_hash_map<int64_t, double>;

// FTS5's own ranking visits every match. Here a term counts only for its newest few, which are all
// of them for the rare terms that say the most. How far back those reach tells how common it is.
Scores ScoreByTerms(storage::Reader& reader, const std::vector<std::string>& terms, int depth,
                    absl::FunctionRef<std::vector<int64_t>(const std::string&)> match) {
  const auto total = static_cast<double>(reader.LastLessonId());
  Scores scores;
  for (const std::string& term : terms) {
    const std::vector<int64_t> ids = match(term);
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

  // Takes at most `share` of them, in order. Returns those that it did not come to.
  std::vector<v1::Lesson> Offer(std::vector<v1::Lesson> offered, int share) {
    auto next = offered.begin();
    while (next != offered.end() && share > 0 && !IsFull()) {
      v1::Lesson& lesson = *next++;
      if (lesson.retired() || lesson.count() == 0 || (!lesson.pinned() && !cue_.suits(lesson)) ||
          std::ranges::count(lessons_, lesson.id(), &v1::Lesson::id) > 0)
        continue;
      int64_t size = SizeOf(lesson);
      if (size > bytes_left_ && lesson.has_mend()) {
        lesson.mutable_mend()->clear_change();
        size = SizeOf(lesson);
      }
      if (size > bytes_left_) continue;
      bytes_left_ -= size;
      lesson.mutable_example()->clear_signal();
      lessons_.push_back(std::move(lesson));
      --share;
    }
    offered.erase(offered.begin(), next);
    return offered;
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

std::vector<int64_t> Recaller::Match(storage::Reader& reader, int64_t newest,
                                     const std::string& term) {
  const std::pair key(newest, term);
  {
    const absl::ReaderMutexLock lock(&mutex_);
    if (const auto found = matches_.find(key); found != matches_.end()) return found->second;
  }
  std::vector<int64_t> ids = reader.MatchLessons(term, kMatchesForEachTerm);
  const absl::MutexLock lock(&mutex_);
  if (matches_.size() == kMostTermsKept) matches_.clear();
  return matches_[key] = std::move(ids);
}

std::vector<v1::Lesson> Recaller::Recall(storage::Reader& reader, const Cue& cue, int most,
                                         int64_t bytes) {
  const int64_t newest = reader.LastLessonId(space_);
  if (newest == 0) return {};
  std::vector<v1::Lesson> pinned = reader.PinnedLessons(space_, kMostPinned);
  Basket basket(cue, most + static_cast<int>(pinned.size()), bytes);
  basket.Offer(std::move(pinned), kMostPinned);
  if (cue.pinned_only) return basket.Take();
  const int few = std::max(1, most / 4);
  std::map<v1::LessonKind, std::vector<v1::Lesson>> left;
  const auto commonest = [&](v1::LessonKind kind, int share) {
    if (basket.IsFull()) return;
    if (!left.contains(kind)) left[kind] = reader.CommonestLessons(space_, kind, most);
    left[kind] = basket.Offer(std::move(left[kind]), share);
  };

  // The brief tells of these failures anyway, so a lesson adds something only if it holds a mend.
  std::vector<v1::Lesson> kin;
  for (const std::string& signature : cue.signatures) {
    if (auto lesson = reader.FindLesson(space_, v1::LESSON_KIND_FAILURE, signature);
        lesson && lesson->has_mend())
      kin.push_back(*std::move(lesson));
  }
  basket.Offer(std::move(kin), few);
  commonest(v1::LESSON_KIND_FAILURE, few);
  commonest(v1::LESSON_KIND_ADVICE, 1);
  commonest(v1::LESSON_KIND_CRITICISM, 1);
  commonest(v1::LESSON_KIND_NOTE, few);
  if (!basket.IsFull()) {
    const Scores scores =
        ScoreByTerms(reader, TermsToFind(space_, cue.text, kMostTerms), kMatchesForEachTerm,
                     [&](const std::string& term) { return Match(reader, newest, term); });
    basket.Offer(Best(reader, space_, scores, most), few);
  }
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
  const int depth = std::max(most, kMatchesForEachTerm);
  Scores scores = ScoreByTerms(reader, terms, depth, [&](const std::string& term) {
    return reader.MatchLessons(term, depth);
  });
  for (const int64_t id : reader.MatchLessons(absl::StrJoin(terms, " AND "), most))
    scores[id] = HUGE_VAL;
  return Best(reader, space, scores, most);
}

}  // namespace coppice

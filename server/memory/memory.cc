#include "server/memory/memory.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/enums.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/problem/approach.h"
#include "base/problem/cascade.h"
#include "base/signals/signal.h"
#include "base/text.h"
#include "server/convergence/step.h"
#include "server/memory/change.h"
#include "server/memory/terms.h"

namespace coppice {
namespace {

constexpr int kApproachesKept = 8;
constexpr size_t kMessageBytes = 400;
// These diffs are made on the writer thread.
constexpr int64_t kChainDiffBytes = 16'384;

std::string KeyOf(const std::string& message) { return HashOf(message).substr(0, 32); }

void AddApproach(const std::string& approach, v1::Lesson& lesson) {
  if (!approach.empty() && lesson.approaches_size() < kApproachesKept &&
      std::ranges::count(lesson.approaches(), ApproachKey(approach), ApproachKey) == 0)
    lesson.add_approaches(approach);
}

}  // namespace

v1::Lesson Memory::Open(v1::LessonKind kind, const std::string& key, const std::string& message,
                        int64_t candidate_id) {
  v1::Lesson lesson = journal_.FindLesson(space(), kind, key).value_or(v1::Lesson());
  if (lesson.count() > 0) return lesson;
  lesson.set_kind(kind);
  lesson.set_message(message);
  lesson.mutable_example()->set_problem(problem_.name());
  lesson.mutable_example()->set_candidate_id(candidate_id);
  return lesson;
}

void Memory::Save(const std::string& key, v1::Lesson& lesson) {
  lesson.set_count(std::max<int64_t>(lesson.count(), 0));
  if (lesson.id() != 0) return journal_.UpdateLesson(lesson);
  if (lesson.count() == 0) return;
  std::string text = lesson.message();
  for (const std::string& approach : lesson.approaches()) absl::StrAppend(&text, " ", approach);
  for (const v1::Frame& frame : lesson.example().signal().frames())
    absl::StrAppend(&text, " ", frame.function());
  lesson.set_id(journal_.AddLesson(space(), key, lesson, TermsToIndex(space(), text)));
}

template <typename Example>
bool Memory::Name(const v1::Candidate& candidate, Tally tally, Example& example) const {
  const bool ours = example.problem() == problem_.name();
  if (tally.sign < 0) {
    if (ours && example.candidate_id() == candidate.id()) example.Clear();
    return false;
  }
  if (tally.change == nullptr && example.candidate_id() != 0 &&
      (!ours || example.candidate_id() > candidate.id()))
    return false;
  const bool named = ours && example.candidate_id() == candidate.id();
  example.set_problem(problem_.name());
  example.set_candidate_id(candidate.id());
  example.set_idea(candidate.idea());
  return !named || tally.change != nullptr;
}

bool Memory::Count(const v1::Candidate& settled, Tally tally) {
  // That one is the machinery's doing.
  const bool failed =
      settled.has_failure() && settled.failure().kind() != v1::FAILURE_KIND_SET_ASIDE;
  if (failed && tally.sign != 0) CountFailure(settled, tally.sign);
  const v1::Operator asked = settled.expansion().operator_();
  if (settled.has_veto() || settled.parent_ids().empty() ||
      (!settled.gained() && asked != v1::OPERATOR_REPAIR))
    return failed;
  const v1::Candidate parent =
      BeforeAudit(WithoutVeto(journal_.GetCandidate(problem_id_, settled.parent_ids(0))));
  if (parent.has_failure() && asked != v1::OPERATOR_DRAFT &&
      StepOf(problem_, settled).Mends(StepOf(problem_, parent).distance))
    CountMend(parent, settled, tally);
  if (parent.has_failure() && settled.has_score()) CountEarlierMends(parent.id(), tally);
  if (settled.gained() && settled.origin() == v1::ORIGIN_GENERATED)
    CountGain(parent, settled, tally);
  return failed || settled.gained();
}

void Memory::CountFailure(const v1::Candidate& failed, int sign) {
  const v1::Failure& failure = failed.failure();
  v1::Lesson lesson = Open(v1::LESSON_KIND_FAILURE, failure.signature(),
                           OneLine(Headline(failure.signal()), kMessageBytes), failed.id());
  if (lesson.count() == 0) *lesson.mutable_example()->mutable_signal() = failure.signal();
  lesson.set_count(lesson.count() + sign);
  if (sign > 0) AddApproach(failed.approach(), lesson);
  Save(failure.signature(), lesson);
}

void Memory::CountMend(const v1::Candidate& parent, const v1::Candidate& child, Tally tally) {
  auto lesson = journal_.FindLesson(space(), v1::LESSON_KIND_FAILURE, parent.failure().signature());
  if (!lesson) return;
  lesson->set_mends(std::max<int64_t>(lesson->mends() + tally.sign, 0));
  v1::Mend& mend = *lesson->mutable_mend();
  if (Name(child, tally, mend)) {
    const bool again = tally.change == nullptr;
    mend.set_change(again || tally.change->empty()
                        ? ChangeOf(journal_, problem_id_, child.id(),
                                   again ? kMaxInspirationBytes : kChainDiffBytes)
                        : *tally.change);
  } else if (tally.sign == 0) {
    return;
  }
  if (lesson->mends() == 0 || mend.candidate_id() == 0) lesson->clear_mend();
  journal_.UpdateLesson(*lesson);
}

// A repair that brought another failure may have uncovered it or caused it. Only a pass at the end
// of the chain tells.
void Memory::CountEarlierMends(int64_t child_id, Tally tally) {
  // The diff at hand is that of the chain's end.
  const std::string unknown;
  if (tally.change != nullptr) tally.change = &unknown;
  v1::Candidate child = journal_.GetCandidate(problem_id_, child_id);
  std::set<std::string> later = {child.failure().signature()};
  for (int up = 0; up < kLongestChain && child.expansion().operator_() == v1::OPERATOR_REPAIR;
       ++up) {
    v1::Candidate parent = journal_.GetCandidate(problem_id_, child.parent_ids(0));
    if (!parent.has_failure()) return;
    if (later.insert(parent.failure().signature()).second && !child.has_veto() &&
        !StepOf(problem_, child).Mends(StepOf(problem_, parent).distance))
      CountMend(parent, child, tally);
    child = std::move(parent);
  }
}

void Memory::CountGain(const v1::Candidate& parent, const v1::Candidate& child, Tally tally) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  const double gain =
      parent.has_score()
          ? std::clamp(Oriented(problem_.objective().goal(), child.score() - parent.score()), 0.0,
                       kLargest)
          : 0;
  const auto count = [&](const std::string& key, const std::string& message,
                         const std::string& approach) {
    v1::Lesson lesson = Open(v1::LESSON_KIND_WORKED, key, message, 0);
    if (!Name(child, tally, *lesson.mutable_example()) && tally.sign == 0) return;
    lesson.set_count(lesson.count() + tally.sign);
    lesson.set_gain(
        lesson.count() > 0 ? std::clamp(lesson.gain() + tally.sign * gain, 0.0, kLargest) : 0);
    AddApproach(approach, lesson);
    Save(key, lesson);
  };
  const std::string word = Word(child.expansion().operator_());
  count("operator " + word, "the operator `" + word + "`", "");
  if (const std::string& label = child.approach(); !label.empty())
    count("approach " + ApproachKey(label), "the approach `" + label + "`", label);
}

void Memory::Note(v1::LessonKind kind, const std::string& message, int64_t candidate_id, int sign) {
  const std::string line = OneLine(message, kMessageBytes);
  if (line.empty()) return;
  v1::Lesson lesson = Open(kind, KeyOf(line), line, candidate_id);
  lesson.set_count(lesson.count() + sign);
  Save(KeyOf(line), lesson);
}

void Memory::NoteRuledOut(const v1::Verdict& verdict, int64_t candidate_id, int sign) {
  for (const std::string& hypothesis : verdict.ruled_out())
    Note(v1::LESSON_KIND_RULED_OUT, hypothesis, candidate_id, sign);
}

void Memory::NoteUsedUp(const v1::Approach& approach, int64_t candidate_id, int sign) {
  const std::string key = "approach " + ApproachKey(approach.name());
  v1::Lesson lesson =
      Open(v1::LESSON_KIND_RULED_OUT, key,
           absl::StrCat("the approach `", approach.name(), "`, which ",
                        approach.has_best_score() ? "stopped gaining" : "never passed", " in ",
                        approach.candidates(), " tries"),
           candidate_id);
  lesson.set_count(lesson.count() + sign);
  AddApproach(approach.name(), lesson);
  Save(key, lesson);
}

void Memory::Advise(v1::LessonKind kind, const std::string& advice) {
  for (v1::Lesson& earlier : journal_.CommonestLessons(space(), kind, -1)) {
    earlier.set_retired(!earlier.pinned());
    journal_.UpdateLesson(earlier);
  }
  Add(kind, advice, false);
}

v1::Lesson Memory::Add(v1::LessonKind kind, const std::string& message, bool pinned) {
  v1::Lesson lesson = Open(kind, KeyOf(message), message, 0);
  lesson.set_count(std::max<int64_t>(lesson.count(), 1));
  lesson.set_pinned(lesson.pinned() || pinned);
  lesson.clear_retired();
  Save(KeyOf(message), lesson);
  return lesson;
}

absl::StatusOr<v1::Lesson> Memory::Update(const v1::UpdateLessonRequest& request) {
  auto lesson = journal_.FindLesson(space(), request.id());
  if (!lesson)
    return Error(v1::ERROR_REASON_LESSON_NOT_FOUND, "the namespace `", space(), "` has no lesson ",
                 request.id());
  if (request.has_pinned() || request.retired()) lesson->set_pinned(request.pinned());
  if (request.has_retired() || request.pinned()) lesson->set_retired(request.retired());
  journal_.UpdateLesson(*lesson);
  return *lesson;
}

}  // namespace coppice

// The queries and writes of the lessons.
#include "storage/journal.h"

namespace coppice::storage {
namespace {

v1::Lesson LessonIn(const Rows& rows) {
  auto lesson = rows.Parse<v1::Lesson>(0);
  lesson.set_id(rows.Integer(1));
  return lesson;
}

std::optional<v1::Lesson> First(Rows rows) {
  return rows.Next() ? std::optional(LessonIn(rows)) : std::nullopt;
}

std::vector<v1::Lesson> LessonsIn(Rows rows) {
  std::vector<v1::Lesson> lessons;
  while (rows.Next()) lessons.push_back(LessonIn(rows));
  return lessons;
}

int64_t WeightOf(const v1::Lesson& lesson) { return lesson.retired() ? 0 : lesson.count(); }

}  // namespace

std::optional<v1::Lesson> Reader::FindLesson(const std::string& space, int64_t id) {
  return First(connection_.Query("SELECT record, id FROM lessons WHERE id = ? AND +namespace = ?",
                                 id, space));
}

std::optional<v1::Lesson> Reader::FindLesson(const std::string& space, v1::LessonKind kind,
                                             const std::string& key) {
  return First(connection_.Query(
      "SELECT record, id FROM lessons WHERE namespace = ? AND kind = ? AND key = ?", space,
      int{kind}, key));
}

void Reader::VisitLessons(const std::string& space, int64_t after_id,
                          absl::FunctionRef<bool(v1::Lesson)> visit) {
  Rows rows = connection_.Query(
      "SELECT record, id FROM lessons WHERE namespace = ? AND id > ? ORDER BY id", space, after_id);
  while (rows.Next() && visit(LessonIn(rows))) {
  }
}

std::vector<v1::Lesson> Reader::CommonestLessons(const std::string& space, v1::LessonKind kind,
                                                 int most) {
  return LessonsIn(connection_.Query(
      "SELECT record, id FROM lessons WHERE namespace = ? AND kind = ? AND weight > 0"
      " ORDER BY weight DESC, id DESC LIMIT ?",
      space, int{kind}, most));
}

std::vector<v1::Lesson> Reader::PinnedLessons(const std::string& space, int most) {
  return LessonsIn(connection_.Query(
      "SELECT record, id FROM lessons INDEXED BY pinned_lessons WHERE namespace = ? AND pinned"
      " ORDER BY id DESC LIMIT ?",
      space, most));
}

std::vector<int64_t> Reader::MatchLessons(const std::string& query, int most) {
  std::vector<int64_t> ids;
  Rows rows = connection_.Query(
      "SELECT rowid FROM lesson_terms WHERE lesson_terms MATCH ? ORDER BY rowid DESC LIMIT ?",
      query, most);
  while (rows.Next()) ids.push_back(rows.Integer(0));
  return ids;
}

int64_t Reader::LastLessonId() { return connection_.Integer("SELECT max(id) FROM lessons"); }

int64_t Reader::LastLessonId(const std::string& space) {
  return connection_.Integer("SELECT max(id) FROM lessons WHERE namespace = ?", space);
}

int64_t Journal::AddLesson(const std::string& space, const std::string& key,
                           const v1::Lesson& lesson, const std::string& terms) {
  connection().Run("INSERT INTO lessons VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", space,
                   int{lesson.kind()}, key, WeightOf(lesson), lesson.pinned() ? 1 : 0, lesson,
                   terms);
  const int64_t id = connection().LastRowId();
  connection().Run("INSERT INTO lesson_terms (rowid, terms) VALUES (?, ?)", id, terms);
  return id;
}

void Journal::UpdateLesson(v1::Lesson lesson) {
  const int64_t id = lesson.id();
  lesson.clear_id();
  connection().Run("UPDATE lessons SET weight = ?, pinned = ?, record = ? WHERE id = ?",
                   WeightOf(lesson), lesson.pinned() ? 1 : 0, lesson, id);
}

}  // namespace coppice::storage

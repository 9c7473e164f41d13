#include <algorithm>
#include <array>
#include <limits>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/target.h"

namespace coppice {
namespace {

constexpr char kLessonColumns[] = "%6s %6s  %-16s %s\n";
constexpr size_t kIndent = 32;

// The JSON keeps these apart from the lessons in the narrow sense.
bool IsFinding(const v1::Lesson& lesson) {
  return lesson.kind() == v1::LESSON_KIND_WORKED || lesson.kind() == v1::LESSON_KIND_RULED_OUT ||
         lesson.kind() == v1::LESSON_KIND_MISJUDGING_TEST;
}

std::string LessonRow(const v1::Lesson& lesson, const std::string& problem) {
  const auto name = [&](const auto& where) {
    return absl::StrCat(where.problem() == problem ? "" : where.problem() + " ", "#",
                        where.candidate_id());
  };
  std::string text = absl::StrCat(lesson.pinned() ? "[pinned] " : "",
                                  lesson.retired() ? "[retired] " : "", lesson.message());
  if (lesson.kind() == v1::LESSON_KIND_WORKED) {
    absl::StrAppend(&text, lesson.gain() > 0 ? " gained " + FormatScore(lesson.gain()) : "");
    if (lesson.example().candidate_id() != 0)
      absl::StrAppend(&text, ", lately in ", name(lesson.example()));
  } else if (lesson.example().candidate_id() != 0) {
    absl::StrAppend(&text, "\nas in ", name(lesson.example()));
  }
  if (lesson.kind() == v1::LESSON_KIND_FAILURE && !lesson.approaches().empty())
    absl::StrAppend(&text, "; hit by ", absl::StrJoin(lesson.approaches(), ", "));
  if (lesson.has_mend())
    absl::StrAppend(&text, "; mends: ", lesson.mends(), ", lately ", name(lesson.mend()), "\n",
                    lesson.mend().idea());
  return absl::StrFormat(kLessonColumns, absl::StrCat(lesson.id()), absl::StrCat(lesson.count()),
                         Word(lesson.kind()),
                         absl::StrReplaceAll(Printable(absl::StripTrailingAsciiWhitespace(text)),
                                             {{"\n", "\n" + std::string(kIndent, ' ')}}));
}

class MemoryKeeper : public Command {
 public:
  void Declare(Flags& flags) override {
    constexpr int64_t kAny = std::numeric_limits<int64_t>::max();
    target_.Declare(flags);
    flags.Text("--search", "WORDS", query_, "List those that match best");
    flags.Switch("--all", all_, "List retired ones too");
    flags.Text("--add", "TEXT", added_, "Add a lesson of your own");
    flags.Choice("--kind", kind_, {"note", "ruled_out", "misjudging_test"},
                 "For --add. Default: note");
    flags.Switch("--pinned", pinned_, "For --add: pin it too");
    flags.Number(
        "--pin", pin_, 1, kAny,
        "Put the lesson with this id first among the 3,000 bytes that each prompt recalls");
    flags.Number("--unpin", unpin_, 1, kAny, "Undo that");
    flags.Number("--retire", retire_, 1, kAny, "Keep the lesson with this id out of prompts");
    flags.Number("--restore", restore_, 1, kAny, "Undo that");
    flags.Switch("--json", json_, "Print the lessons as JSON");
  }

  absl::StatusOr<int> Run() override {
    const auto changes =
        std::ranges::count(std::array{!added_.empty(), pin_.has_value(), unpin_.has_value(),
                                      retire_.has_value(), restore_.has_value()},
                           true);
    if (changes + (query_.empty() ? 0 : 1) > 1)
      return absl::InvalidArgumentError(
          "give only one of --search, --add, --pin, --unpin, --retire and --restore");
    if (added_.empty() && (pinned_ || !kind_.empty()))
      return absl::InvalidArgumentError("--kind and --pinned go with --add");
    ASSIGN_OR_RETURN(const Session session,
                     target_.Open(changes > 0 ? Target::Access::kWrite : Target::Access::kRead));
    RETURN_IF_ERROR(changes == 0 ? List(session) : added_.empty() ? Update(session) : Add(session));
    Show(session.problem);
    return kSuccess;
  }

 private:
  absl::Status List(const Session& session) {
    auto request = About<v1::ListLessonsRequest>(session.problem);
    request.set_query(query_);
    request.set_include_retired(all_);
    request.set_page_size(query_.empty() ? 1000 : 20);
    RETURN_IF_ERROR(session.client.ForEachPage(request, [&](const v1::ListLessonsResponse& page) {
      lessons_.insert(lessons_.end(), page.lessons().begin(), page.lessons().end());
      return true;
    }));
    if (query_.empty())
      std::ranges::stable_sort(lessons_, {}, [](const v1::Lesson& lesson) {
        return std::tuple(!lesson.pinned(), IsFinding(lesson), -lesson.count());
      });
    return absl::OkStatus();
  }

  absl::Status Add(const Session& session) {
    auto request = About<v1::AddLessonRequest>(session.problem);
    request.set_message(added_);
    request.set_kind(
        static_cast<v1::LessonKind>(ParseEnum(v1::LessonKind_descriptor(), kind_).value_or(0)));
    request.set_pinned(pinned_);
    ASSIGN_OR_RETURN(const v1::AddLessonResponse response, session.client.Send(request));
    lessons_ = {response.lesson()};
    return absl::OkStatus();
  }

  absl::Status Update(const Session& session) {
    auto request = About<v1::UpdateLessonRequest>(session.problem);
    request.set_id(pin_.value_or(unpin_.value_or(retire_.value_or(restore_.value_or(0)))));
    pin_ || unpin_ ? request.set_pinned(pin_.has_value())
                   : request.set_retired(retire_.has_value());
    ASSIGN_OR_RETURN(const v1::UpdateLessonResponse response, session.client.Send(request));
    lessons_ = {response.lesson()};
    return absl::OkStatus();
  }

  void Show(const std::string& problem) const {
    if (json_) {
      Json lists = {{"lessons", Json::array()}, {"findings", Json::array()}};
      for (const v1::Lesson& lesson : lessons_)
        lists[IsFinding(lesson) ? "findings" : "lessons"].push_back(ToJson(lesson));
      return Print(Dump(lists, 2) + "\n");
    }
    if (lessons_.empty())
      return Print(query_.empty() ? "There are no lessons yet.\n" : "No lesson matches.\n");
    Print(absl::StrFormat(kLessonColumns, "ID", "COUNT", "KIND", "LESSON"));
    for (const v1::Lesson& lesson : lessons_) Print(LessonRow(lesson, problem));
  }

  Target target_;
  std::string query_;
  std::string added_;
  std::string kind_;
  std::optional<int64_t> pin_;
  std::optional<int64_t> unpin_;
  std::optional<int64_t> retire_;
  std::optional<int64_t> restore_;
  bool pinned_ = false;
  bool all_ = false;
  bool json_ = false;
  std::vector<v1::Lesson> lessons_;
};

}  // namespace

CommandEntry MemoryCommand() {
  return {"memory", "List, search, add, pin and retire the lessons that prompts recall",
          "coppice memory --add 'numpy is not installed' --pinned --db coppice-out/bin-packing",
          std::make_unique<MemoryKeeper>()};
}

}  // namespace coppice

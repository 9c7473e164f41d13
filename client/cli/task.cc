#include <fcntl.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/render_selection.h"
#include "client/cli/side_work.h"
#include "client/cli/task_sheet.h"
#include "client/sheets/answers.h"
#include "coppice/worker_client.h"
#include "nlohmann/json.hpp"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

class TaskDesk : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Choice("ACTION", action_, {"list", "take", "submit", "release"},
                 "`release` gives your tasks back undone");
    target_.Declare(flags);
    flags.Text("FILE", "", file_,
               "submit: the CSV that `take` wrote, filled in. Blank rows stay yours");
    flags.Number("--task", id_, 1, std::numeric_limits<int64_t>::max(), "Only this task");
    flags.Number("--count", count_, 1, std::numeric_limits<int64_t>::max(),
                 "take: at most so many. Default: all that are free, or yours");
    flags.Text("--term", "TIME", term_,
               "take: how long they stay yours. Default: the problem's, or 7 days");
    flags.Text("--out", "FILE", out_, "take: write the CSV there, and not to standard output");
    flags.Repeated("--set", "COLUMN=VALUE", cells_,
                   "submit --task: one cell of the answer, as score=0.8 or choice=12");
    flags.Text("--answer", "FILE", answer_, "submit --task: a new candidate");
    who_.Declare(flags);
    flags.Switch("--json", json_, "list, take: print JSON Lines");
  }

  absl::StatusOr<int> Run() override {
    if (action_.empty())
      return absl::InvalidArgumentError("say what to do: list, take, submit or release");
    if (action_ == "submit" && !id_) target_.ShiftTo(file_);
    ASSIGN_OR_RETURN(
        const Session session,
        target_.Open(action_ == "list" ? Target::Access::kRead : Target::Access::kWrite));
    ASSIGN_OR_RETURN(const auto stored,
                     session.client.Send(About<v1::GetProblemRequest>(session.problem)));
    problem_ = stored.problem();
    auto request = About<v1::ListTasksRequest>(session.problem);
    request.set_only_manual(true);
    RETURN_IF_ERROR(session.client.ForEachPage(request, [&](const v1::ListTasksResponse& page) {
      for (const v1::OpenTask& task : page.tasks()) {
        if (task.id() == id_.value_or(task.id())) open_[task.id()] = task;
      }
      return true;
    }));
    if (id_ && open_.empty())
      return absl::NotFoundError(absl::StrCat("there is no open manual task ", *id_));
    if (action_ == "list") List();
    if (action_ == "take") return Take(session);
    if (action_ != "list")
      RETURN_IF_ERROR(action_ == "submit" ? Submit(session) : Release(session));
    return kSuccess;
  }

 private:
  void List() const {
    static constexpr char kColumns[] = "%-6s %-22s %-18s %s\n";
    if (!json_)
      Print(open_.empty() ? "No task waits for a person.\n"
                          : absl::StrFormat(kColumns, "TASK", "KIND", "CANDIDATES", "HELD BY"));
    for (const auto& [id, task] : open_)
      Print(json_
                ? ToJsonText(task) + "\n"
                : Printable(absl::StrFormat(
                      kColumns, absl::StrCat(id), KindText(task), OneLine(CandidatesText(task), 60),
                      task.holder().empty()
                          ? "-"
                          : absl::StrCat(task.holder(), ", until ", TimeText(task.deadline())))));
  }

  absl::StatusOr<v1::Lease> Lease(const Session& session, int64_t id) const {
    auto request = About<v1::TakeTaskRequest>(session.problem);
    request.set_id(id);
    request.set_who(who_.name);
    if (!term_.empty()) {
      const auto term = ParseDuration(term_);
      if (!term)
        return absl::InvalidArgumentError("--term: `" + term_ + "` is not a time such as `3 days`");
      *request.mutable_term() = ToProto(*term);
    }
    ASSIGN_OR_RETURN(const auto taken, session.client.Send(request));
    return taken.lease();
  }

  absl::StatusOr<int> Take(const Session& session) const {
    if (std::error_code error; !out_.empty() && fs::exists(out_, error))
      return absl::InvalidArgumentError(
          out_ + " exists, and may hold answers; submit and remove it, or name another file");
    std::vector<TakenTask> taken;
    std::string lines;
    for (const auto& [id, task] : open_) {
      const bool anothers = !task.holder().empty() && task.holder() != who_.name;
      if ((anothers && !id_) || std::ssize(taken) == count_) continue;
      ASSIGN_OR_RETURN(v1::Lease lease, Lease(session, id));
      absl::StrAppend(&lines, Dump({{"task", ToJson(task)}, {"lease", ToJson(lease)}}), "\n");
      taken.push_back({task, std::move(lease)});
    }
    if (taken.empty()) {
      Remark("No task is free.\n");
      return kNothingPassed;
    }
    const std::string text = json_ ? lines : TaskSheet(problem_, taken);
    if (out_.empty()) Print(text);
    if (!out_.empty()) RETURN_IF_ERROR(ReplaceFile(out_, text));
    Remark(Row("taken", absl::StrCat(taken.size(), " by ", who_.name, ", until ",
                                     TimeText(taken[0].lease.deadline()))));
    return kSuccess;
  }

  absl::StatusOr<std::vector<Answer>> Answers() const {
    if (!id_) {
      if (file_.empty())
        return absl::InvalidArgumentError(
            "name the filled-in CSV, or give --task with --set or --answer");
      ASSIGN_OR_RETURN(const std::string text, ReadTextFile(file_, 4 * kMaxResultFileBytes));
      return ReadAnswers(text);
    }
    Answer answer = {.task_id = *id_, .place = absl::StrCat("task ", *id_)};
    for (const std::string& cell : cells_) {
      if (!absl::StrContains(cell, '='))
        return absl::InvalidArgumentError("--set takes COLUMN=VALUE");
      answer.cells.insert(
          std::pair<std::string, std::string>(absl::StrSplit(cell, absl::MaxSplits('=', 1))));
    }
    if (!answer_.empty()) {
      ASSIGN_OR_RETURN(answer.cells["answer"], ReadTextFile(answer_, kMaxCandidateBytes));
    }
    return std::vector{answer};
  }

  // Nothing is sent unless every row can be read.
  absl::StatusOr<std::vector<v1::ReportResultRequest>> Reports() const {
    ASSIGN_OR_RETURN(const std::vector<Answer> answers, Answers());
    if (answers.empty()) return absl::InvalidArgumentError("no row is filled in");
    std::vector<v1::ReportResultRequest> reports;
    for (const Answer& answer : answers) {
      if (open_.contains(answer.task_id)) {
        ASSIGN_OR_RETURN(reports.emplace_back(),
                         ReportOf(answer, problem_, open_.at(answer.task_id)));
        continue;
      }
      // A candidate is kept however late it comes, and never twice.
      v1::OpenTask generation;
      generation.set_kind(v1::TASK_KIND_GENERATE);
      if (const auto late = ReportOf(answer, problem_, generation); late.ok()) {
        reports.push_back(*late);
      } else {
        spdlog::warn(
            "{} is not used: task {} has been answered, or is no longer needed. `coppice overrule "
            "ID --score NUMBER` corrects a result",
            answer.place, answer.task_id);
      }
    }
    return reports;
  }

  absl::Status Submit(const Session& session) const {
    auto reports = Reports();
    if (!reports.ok())
      return absl::InvalidArgumentError(
          absl::StrCat(file_, file_.empty() ? "" : ": ",
                       absl::StripPrefix(reports.status().message(), file_ + ": ")));
    const WorkerClient client(session.channel);
    for (v1::ReportResultRequest& report : *reports) {
      if (id_) {
        ASSIGN_OR_RETURN(const v1::Lease lease, Lease(session, *id_));
        report.set_lease_token(lease.token());
      }
      RETURN_IF_ERROR(client.Send(report, {}).status());
    }
    RETURN_IF_ERROR(RefreshBestFile(session));
    ASSIGN_OR_RETURN(const auto now,
                     session.client.Send(About<v1::GetSummaryRequest>(session.problem)));
    const v1::Summary& summary = now.summary();
    const bool stands_still = session.own_daemon != nullptr &&
                              summary.state() != v1::PROBLEM_STATE_FINISHED &&
                              !summary.awaits_person();
    Print(Row("submitted", absl::StrCat(reports->size())) + Row("state", StateText(summary)) +
          Row("waiting", summary.awaits_person() ? *summary.waiting_for_people().rbegin() : "") +
          Row("next", stands_still ? "run the search again, for it to go on" : ""));
    return absl::OkStatus();
  }

  absl::Status Release(const Session& session) const {
    int released = 0;
    for (const auto& [id, task] : open_) {
      if (task.holder() != who_.name) continue;
      ASSIGN_OR_RETURN(const v1::Lease lease, Lease(session, id));
      v1::ReleaseTaskRequest request;
      request.set_lease_token(lease.token());
      RETURN_IF_ERROR(WorkerClient(session.channel).Send(request, {}).status());
      ++released;
    }
    Print(Row("released", absl::StrCat(released)));
    return absl::OkStatus();
  }

  Target target_;
  WhoFlag who_;
  std::string action_;
  std::string file_;
  std::optional<int64_t> id_;
  std::optional<int64_t> count_;
  std::string term_;
  std::string out_;
  std::vector<std::string> cells_;
  std::string answer_;
  bool json_ = false;
  v1::Problem problem_;
  std::map<int64_t, v1::OpenTask> open_;
};

}  // namespace

CommandEntry TaskCommand() {
  return {"task", "List, take and answer the tasks that wait for a person",
          "coppice task take --out batch.csv --db coppice-out/lab-loop",
          std::make_unique<TaskDesk>()};
}

}  // namespace coppice

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/models/table.h"
#include "base/problem/selectors.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/render_selection.h"
#include "client/cli/select_files.h"
#include "client/cli/selector_flags.h"
#include "client/cli/side_work.h"

namespace coppice {
namespace {

class SelectionStarter : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Text("--by", "SELECTORS", by_, SelectorsHelp() + ". Default: the problem's");
    flags.Number("--finalists", finalists_, 1, 1000, "How many of the best take part");
    flags.Text("--model", "NAME", pools_.model, "The judge. Default: the problem's first model");
    work_.Declare(flags);
    flags.Text(
        "--pools", "FILE", pools_.file,
        "In place of a search: pick from each pool of patches in Trae Agent's candidate file");
    flags.List("--sizes", "N,...", pools_.sizes,
               "With labelled pools: the sizes of ensemble to measure");
    flags.Text("--report", "FILE", pools_.report,
               "With labelled pools: write the rates there, as JSON");
    flags.Text("--matches", "FILE", matches_,
               "In place of a search: rank the players of a CSV with the columns winner and loser");
    flags.Switch("--json", json_, "Print JSON");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(pools_.settings, ReadSelectors(by_));
    pools_.api_base = work_.api_base();
    RETURN_IF_ERROR(!pools_.file.empty() ? pools_.Run()
                    : !matches_.empty()  ? RankMatches(matches_, json_)
                                         : absl::OkStatus());
    return pools_.file.empty() && matches_.empty() ? SelectInSearch() : kSuccess;
  }

 private:
  // A model that the problem has already keeps its prices and its endpoint.
  absl::StatusOr<v1::SelectionSettings> Settings(const Session& session) const {
    ASSIGN_OR_RETURN(const auto stored,
                     session.client.Send(About<v1::GetProblemRequest>(session.problem)));
    const auto& generators = stored.problem().generators();
    const auto first = std::ranges::find_if(generators, &v1::Generator::has_model);
    v1::Problem asked;
    *asked.mutable_selection() = pools_.settings;
    if (finalists_) asked.mutable_selection()->set_finalists(static_cast<int>(*finalists_));
    for (v1::Model* judge : JudgeModels(asked)) {
      if (judge->name().empty() &&
          (first == generators.end() || first->model().name() != pools_.model))
        judge->set_name(pools_.model);
    }
    return asked.selection();
  }

  absl::StatusOr<int> SelectInSearch() {
    work_.CatchSignals();
    ASSIGN_OR_RETURN(const Session session, target_.Open(Target::Access::kWrite));
    auto request = About<v1::RequestSelectionRequest>(session.problem);
    ASSIGN_OR_RETURN(*request.mutable_settings(), Settings(session));
    ASSIGN_OR_RETURN(const auto started, session.client.Send(request));
    auto poll = About<v1::GetSelectionRequest>(session.problem);
    poll.set_id(started.selection().id());
    const absl::Status finished =
        work_.Finish(session, {v1::ROLE_VERIFY, v1::ROLE_JUDGE}, [&]() -> absl::StatusOr<bool> {
          ASSIGN_OR_RETURN(const auto now, session.client.Send(poll));
          return now.selection().state() != v1::SELECTION_STATE_RUNNING ||
                 OnlyPeopleAreAsked(session, now.selection());
        });
    if (absl::IsAborted(finished))
      return absl::AbortedError(
          absl::StrCat(finished.message(),
                       "\nMend that and run the same command again, or select by another method."));
    RETURN_IF_ERROR(finished);
    ASSIGN_OR_RETURN(const auto ended, session.client.Send(poll));
    Print(json_ ? ToJsonText(ended.selection(), 2) + "\n" : SelectionText(ended.selection()));
    const v1::SelectionState state = ended.selection().state();
    if (state == v1::SELECTION_STATE_RUNNING)
      Remark(Row("next",
                 "coppice choose ID, where the selector is `human`; otherwise coppice task take"));
    return state == v1::SELECTION_STATE_DECIDED     ? kSuccess
           : state == v1::SELECTION_STATE_ABANDONED ? kNothingPassed
                                                    : kAwaitsPerson;
  }

  // The search itself may have other work, so the summary would not say.
  static bool OnlyPeopleAreAsked(const Session& session, const v1::Selection& selection) {
    bool people = false;
    bool workers = false;
    session.client
        .ForEachPage(About<v1::ListTasksRequest>(session.problem),
                     [&](const v1::ListTasksResponse& page) {
                       for (const v1::OpenTask& task : page.tasks()) {
                         if (task.selection_id() == selection.id())
                           (task.has_manual() ? people : workers) = true;
                       }
                       return true;
                     })
        .IgnoreError();
    return people && !workers;
  }

  Target target_;
  SideWork work_;
  PoolsJob pools_;
  std::string by_;
  std::string matches_;
  std::optional<int64_t> finalists_;
  bool json_ = false;
};

}  // namespace

CommandEntry SelectCommand() {
  return {"select",
          "Pick a winner now: among a search's best, or in each of a file's pools of patches",
          absl::StrCat("coppice select --by tournament --model ", kExampleModel,
                       " --db coppice-out/essay"),
          std::make_unique<SelectionStarter>()};
}

}  // namespace coppice

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/json.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/render_selection.h"
#include "client/cli/target.h"
#include "re2/re2.h"

namespace coppice {
namespace {

class SelectionShower : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Text(
        "SELECTION", "", which_,
        "Its number; or `ladder`, for the matches of a tournament stage. Default: the latest");
    flags.Switch("--all", all_, "List every selection");
    flags.Switch("--trials", trials_, "Also each run and judgement");
    flags.Switch("--prompts", prompts_,
                 "Also those, and what each judge was asked, did and replied");
    flags.Switch("--json", json_, "Print JSON Lines: the selection, and then any trials");
  }

  absl::StatusOr<int> Run() override {
    if (RE2::FullMatch(target_.name, R"(\d+|ladder)")) target_.ShiftTo(which_);
    int64_t id = 0;
    if (!which_.empty() && which_ != "ladder" && !absl::SimpleAtoi(which_, &id))
      return absl::InvalidArgumentError("`" + which_ + "` is not a selection's number");
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    RETURN_IF_ERROR(all_                 ? List(session)
                    : which_ == "ladder" ? PrintTrials(session, 0)
                                         : Show(session, id));
    return kSuccess;
  }

 private:
  absl::Status List(const Session& session) const {
    return session.client.ForEachPage(
        About<v1::ListSelectionsRequest>(session.problem),
        [&](const v1::ListSelectionsResponse& page) {
          for (const v1::Selection& each : page.selections())
            Print(json_ ? ToJsonText(each) + "\n"
                        : absl::StrFormat(
                              "%3d  %s  %-17s %-7s %s\n", each.id(), TimeText(each.create_time()),
                              Word(each.state()),
                              each.winner_id() == 0 ? "-" : absl::StrCat("#", each.winner_id()),
                              MethodText(each.settings())));
          return true;
        });
  }

  absl::Status Show(const Session& session, int64_t id) const {
    auto request = About<v1::GetSelectionRequest>(session.problem);
    request.set_id(id);
    ASSIGN_OR_RETURN(const auto found, session.client.Send(request));
    Print(json_ ? ToJsonText(found.selection()) + "\n" : SelectionText(found.selection()));
    return trials_ || prompts_ ? PrintTrials(session, found.selection().id()) : absl::OkStatus();
  }

  absl::Status PrintTrials(const Session& session, int64_t id) const {
    auto request = About<v1::ListTrialsRequest>(session.problem);
    request.set_selection_id(id);
    request.set_include_transcripts(prompts_);
    return session.client.ForEachPage(request, [&](const v1::ListTrialsResponse& page) {
      for (const v1::Trial& trial : page.trials())
        Print(json_ ? ToJsonText(trial) + "\n"
                    : TrialText(trial) + TranscriptText(trial.transcript()));
      return true;
    });
  }

  Target target_;
  std::string which_;
  bool all_ = false;
  bool trials_ = false;
  bool prompts_ = false;
  bool json_ = false;
};

}  // namespace

CommandEntry SelectionCommand() {
  return {"selection", "Show why the winner won: the finalists, the evidence and its cost",
          "coppice selection --trials --db coppice-out/bin-packing",
          std::make_unique<SelectionShower>()};
}

}  // namespace coppice

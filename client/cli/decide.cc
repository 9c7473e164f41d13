// The owners' commands: one for each kind of decision, and the list of them.

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/render_selection.h"
#include "client/cli/side_work.h"
#include "re2/re2.h"

namespace coppice {
namespace {

struct Form {
  v1::DecisionKind kind;
  const char* summary;
  // The positional argument, and what it is.
  const char* argument;
  const char* help;
  const char* example;
};

constexpr char kNumber[] = "The candidate's number";
constexpr char kSelection[] = "The selection's number. Default: the one that ends the search";
constexpr Form kForms[] = {
    {v1::DECISION_KIND_VETO, "Bar a candidate from winning, and from being built on", "ID", kNumber,
     "17 --descendants --why 'it reads the answers'"},
    {v1::DECISION_KIND_PIN, "Make a candidate a finalist, and have generators build on it", "ID",
     kNumber, "12"},
    {v1::DECISION_KIND_UNPIN, "Take a pin back", "ID", kNumber, "12"},
    {v1::DECISION_KIND_ADD, "Add a candidate of your own", "FILE", "Its content",
     "mine.py --parent 12"},
    {v1::DECISION_KIND_NOTE, "Leave a note that every generator is shown", "TEXT",
     "Up to 1,000 bytes", "'Keep it free of recursion'"},
    {v1::DECISION_KIND_BAN, "Ban an approach, and veto its candidates", "APPROACH", "Its label",
     "'lookup table'"},
    {v1::DECISION_KIND_UNBAN, "Take a ban back", "APPROACH", "Its label", "'lookup table'"},
    {v1::DECISION_KIND_OVERRULE,
     "Let a candidate past the gate, stage, audit or veto that stopped it", "ID", kNumber,
     "9 --why 'that test is wrong'"},
    {v1::DECISION_KIND_CHOOSE, "Pick the winner, where a selection waits for a person", "ID",
     kNumber, "12"},
    {v1::DECISION_KIND_APPROVE, "Sign a selection off", "SELECTION", kSelection,
     "--why 'read it, and ran it'"},
    {v1::DECISION_KIND_REJECT, "Refuse a selection: its winner is vetoed, and another is selected",
     "SELECTION", kSelection, "--why 'it only hides the error'"},
    {v1::DECISION_KIND_FORK, "Start a new problem from a candidate", "ID", kNumber,
     "12 --as second-try"},
};

class Decider : public Command {
 public:
  explicit Decider(const Form& form) : form_(form) { decision_.set_kind(form.kind); }

  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Text(form_.argument, "", argument_, form_.help);
    flags.Text("--why", "TEXT", *decision_.mutable_why(), "Your reason, for the record");
    who_.Declare(flags);
    if (Is(v1::DECISION_KIND_VETO))
      flags.Switch("--descendants", descendants_, "Also all that was built on it, now and later");
    if (Is(v1::DECISION_KIND_ADD))
      flags.List("--parent", "ID,...", parents_,
                 "What it was made from. The markers of the first are enforced");
    if (Is(v1::DECISION_KIND_FORK))
      flags.Text("--as", "NAME", *decision_.mutable_fork_name(),
                 "The new problem's name. Default: NAME-from-ID");
    if (Is(v1::DECISION_KIND_OVERRULE)) {
      flags.Switch("--descendants", descendants_, "Lift the veto from all that fell under it");
      flags.Text(
          "--score", "NUMBER", score_,
          "Its score, where the stage that gives one failed it; or a manual result, corrected");
    }
    flags.Switch("--json", json_, "Print the decision and the summary as JSON");
  }

  absl::StatusOr<int> Run() override {
    const bool signs = Is(v1::DECISION_KIND_APPROVE) || Is(v1::DECISION_KIND_REJECT);
    if (!signs || RE2::FullMatch(target_.name, R"(\d+)")) target_.ShiftTo(argument_);
    RETURN_IF_ERROR(ReadArgument());
    RETURN_IF_ERROR(ReadFlags());
    ASSIGN_OR_RETURN(const Session session, target_.Open(Target::Access::kWrite));
    if (Is(v1::DECISION_KIND_FORK) && decision_.fork_name().empty())
      decision_.set_fork_name(absl::StrCat(session.problem, "-from-", decision_.candidate_id()));
    auto request = About<v1::DecideRequest>(session.problem);
    *request.mutable_decision() = decision_;
    ASSIGN_OR_RETURN(const v1::DecideResponse response, session.client.Send(request));
    RETURN_IF_ERROR(RefreshBestFile(session));
    Print(json_ ? ToJsonText(response, 2) + "\n" : Outcome(session, response));
    return kSuccess;
  }

 private:
  bool Is(v1::DecisionKind kind) const { return form_.kind == kind; }

  absl::Status ReadArgument() {
    const std::string name = form_.argument;
    if (name == "ID") {
      ASSIGN_OR_RETURN(const int64_t id, ParseCandidateId(argument_));
      decision_.set_candidate_id(id);
    } else if (name == "SELECTION") {
      int64_t id = 0;
      if (!argument_.empty() && !absl::SimpleAtoi(argument_, &id))
        return absl::InvalidArgumentError("`" + argument_ + "` is not a selection's number");
      decision_.set_selection_id(id);
    } else if (argument_.empty()) {
      return absl::InvalidArgumentError(name + " is required. See --help");
    } else if (name == "FILE") {
      const auto content = ReadTextFile(argument_, kMaxCandidateBytes);
      if (!content.ok()) return absl::InvalidArgumentError(content.status().message());
      decision_.set_content(*content);
    } else {
      *(name == "TEXT" ? decision_.mutable_note() : decision_.mutable_approach()) = argument_;
    }
    return absl::OkStatus();
  }

  absl::Status ReadFlags() {
    decision_.set_who(who_.name);
    decision_.set_descendants(descendants_);
    for (const std::string& word : parents_) {
      ASSIGN_OR_RETURN(const int64_t id, ParseCandidateId(word));
      decision_.add_parent_ids(id);
    }
    if (score_.empty()) return absl::OkStatus();
    const auto score = ParseNumber(score_);
    if (!score) return absl::InvalidArgumentError("--score: `" + score_ + "` is not a number");
    decision_.set_score(*score);
    return absl::OkStatus();
  }

  std::string Outcome(const Session& session, const v1::DecideResponse& response) const {
    const v1::Summary& summary = response.summary();
    std::string text =
        Row(absl::StrCat("decision ", response.decision().id()), DecisionText(response.decision()));
    if (Is(v1::DECISION_KIND_FORK))
      return text + Row("next", session.own_daemon == nullptr
                                    ? ""
                                    : absl::StrCat("coppice run PROBLEM --name ",
                                                   ShellWord(decision_.fork_name()), " --db ",
                                                   ShellWord(session.database.string())));
    absl::StrAppend(&text, Row("state", StateText(summary)), Row("best", BestText(summary)));
    if (session.own_daemon != nullptr && summary.state() != v1::PROBLEM_STATE_FINISHED)
      text += Row("next", summary.awaits_person() ? NextSteps(summary, session.database)
                                                  : "run the search again, for it to go on");
    return text;
  }

  const Form& form_;
  Target target_;
  WhoFlag who_;
  v1::Decision decision_;
  std::string argument_;
  std::vector<std::string> parents_;
  std::string score_;
  bool descendants_ = false;
  bool json_ = false;
};

class DecisionLister : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Switch("--json", json_, "Print the decisions as JSON Lines");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    RETURN_IF_ERROR(session.client.ForEachPage(
        About<v1::ListDecisionsRequest>(session.problem),
        [&](const v1::ListDecisionsResponse& page) {
          if (page.decisions().empty() && !json_) Print("No owner has decided anything.\n");
          for (const v1::Decision& each : page.decisions())
            Print(json_ ? ToJsonText(each) + "\n"
                        : absl::StrFormat("%3d  %s  %s\n", each.id(), TimeText(each.create_time()),
                                          DecisionText(each)));
          return true;
        }));
    return kSuccess;
  }

 private:
  Target target_;
  bool json_ = false;
};

}  // namespace

std::vector<CommandEntry> DecisionCommands() {
  std::vector<CommandEntry> commands;
  for (const Form& form : kForms)
    commands.push_back({Word(form.kind), form.summary,
                        absl::StrCat("coppice ", Word(form.kind), " ", form.example,
                                     " --db coppice-out/bin-packing"),
                        std::make_unique<Decider>(form)});
  return commands;
}

CommandEntry DecisionsCommand() {
  return {"decisions", "List what owners have decided: who, when and why",
          "coppice decisions --db coppice-out/bin-packing", std::make_unique<DecisionLister>()};
}

}  // namespace coppice

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/diff.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/render_selection.h"
#include "client/cli/target.h"
#include "client/worker/verifiers/artifacts.h"

namespace coppice {
namespace {

std::string Facts(const v1::GetCandidateResponse& shown) {
  const v1::Candidate& candidate = shown.candidate();
  const v1::Expansion& expansion = candidate.expansion();
  std::string text =
      Row("candidate",
          absl::StrCat("#", candidate.id(), ", ", Word(candidate.origin()),
                       expansion.generator().empty() ? "" : " by ", expansion.generator()));
  if (!candidate.parent_ids().empty())
    text += Row("parents", "#" + absl::StrJoin(candidate.parent_ids(), ", #"));
  if (candidate.has_expansion())
    text += Row("why", absl::StrCat(expansion.policy(), " asked to ", Word(expansion.operator_()),
                                    ": ", expansion.reason()));
  text += Row("answer", candidate.technique());
  text += Row("idea", candidate.idea());
  if (const v1::Neighbourhood& near = candidate.neighbourhood(); near.crowd() > 0)
    text += Row("near", absl::StrCat("#", near.region_id(), ", whose region held ", near.crowd(),
                                     " before it"));
  absl::StrAppend(&text, Row("spent", SpendText(candidate.usage())), ResultText(candidate));
  text += Row("cut off", candidate.cut_off());
  text += Row("left out", absl::StrJoin(candidate.left_out(), "\n"));
  for (const v1::Verdict& verdict : shown.verdicts()) {
    text +=
        Row(verdict.kind() == v1::TASK_KIND_RERUN ? "rerun" : "verdict",
            absl::StrCat(verdict.stage(), ": ",
                         verdict.has_failure() ? Word(verdict.failure().kind())
                         : verdict.partial()   ? "partial"
                                               : "passed",
                         " in ", FormatSpan(FromProto(verdict.duration())), ", verifier version ",
                         verdict.verifier_version(), ", seed ", verdict.seed(),
                         verdict.worker().empty() ? "" : ", on ", verdict.worker()));
  }
  for (const v1::Artifact& artifact : shown.artifacts())
    text += Row("artifact", absl::StrCat(artifact.name(), ", ", FormatSize(artifact.size_bytes())));
  return text;
}

class Shower : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Text("ID", "", id_, "The candidate's number, or `best`, the default");
    flags.Switch("--prompt", prompt_, "Also the prompt, an agent's steps, and the reply");
    flags.Switch("--logs", logs_, "Also what the verifiers printed, and what the judges replied");
    flags.Text("--artifacts", "DIR", artifacts_, "Also save its artifacts there");
    flags.Switch("--content", content_, "Only the content, byte for byte");
    flags.Switch("--json", json_, "Print all of it as JSON");
  }

  absl::StatusOr<int> Run() override {
    int64_t id = 0;
    const auto is_id = [&](const std::string& word) {
      return word == "best" || (absl::SimpleAtoi(absl::StripPrefix(word, "#"), &id) && id > 0);
    };
    if (id_.empty() && is_id(target_.name)) id_ = std::exchange(target_.name, "");
    if (!id_.empty() && !is_id(id_))
      return absl::InvalidArgumentError("`" + id_ + "` is not a candidate's number");
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    if (id_.empty() || id_ == "best") {
      ASSIGN_OR_RETURN(const auto status,
                       session.client.Send(About<v1::GetSummaryRequest>(session.problem)));
      if (!status.summary().has_best())
        return Error(v1::ERROR_REASON_NOTHING_PASSED,
                     "nothing has passed; name a candidate by its number");
      id = status.summary().best().id();
    }
    auto request = About<v1::GetCandidateRequest>(session.problem);
    request.set_id(id);
    request.set_include_transcript(true);
    request.set_include_artifacts(!artifacts_.empty());
    ASSIGN_OR_RETURN(v1::GetCandidateResponse shown, session.client.Send(request));
    if (!artifacts_.empty()) RETURN_IF_ERROR(WriteArtifacts(shown.artifacts(), artifacts_));
    for (v1::Artifact& artifact : *shown.mutable_artifacts()) artifact.clear_content();
    if (content_ || json_) {
      Print(json_ ? ToJsonText(shown, 2) + "\n" : shown.candidate().content());
      return kSuccess;
    }
    RETURN_IF_ERROR(PrintAll(session, shown));
    return kSuccess;
  }

 private:
  absl::Status PrintAll(const Session& session, const v1::GetCandidateResponse& shown) const {
    const v1::Candidate& candidate = shown.candidate();
    Print(Facts(shown) + Section("content", candidate.content()));
    // A patch is a diff already.
    if (!candidate.parent_ids().empty() && !candidate.content().empty() &&
        !candidate.content().starts_with("diff --git ")) {
      auto request = About<v1::GetCandidateRequest>(session.problem);
      request.set_id(candidate.parent_ids(0));
      ASSIGN_OR_RETURN(const v1::GetCandidateResponse parent, session.client.Send(request));
      Print(Section(absl::StrCat("diff against #", request.id()),
                    UnifiedDiff(parent.candidate().content(), candidate.content())));
    }
    for (const v1::Verdict& verdict : shown.verdicts()) {
      if (!logs_) break;
      Print(Section(verdict.stage() + ": output", verdict.logs().out()) +
            Section(verdict.stage() + ": errors", verdict.logs().err()));
      for (const v1::Review& review : verdict.reviews())
        Print(Section(verdict.stage() + ": review", review.reply()));
    }
    if (prompt_) {
      Print(TranscriptText(shown.transcript()));
    } else if (!shown.transcript().prompt().empty()) {
      Print("\n--prompt shows the prompt and the reply.\n");
    }
    return absl::OkStatus();
  }

  Target target_;
  std::string id_;
  std::string artifacts_;
  bool prompt_ = false;
  bool logs_ = false;
  bool content_ = false;
  bool json_ = false;
};

}  // namespace

CommandEntry ShowCommand() {
  return {"show", "Show a candidate: its verdicts, content, diff against its parent, and prompt",
          "coppice show 17 --prompt --db coppice-out/bin-packing", std::make_unique<Shower>()};
}

}  // namespace coppice

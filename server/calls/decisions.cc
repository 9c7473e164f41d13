#include "server/calls/decisions.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/limits.h"
#include "base/problem/approach.h"
#include "base/problem/checker.h"
#include "base/signals/secrets.h"
#include "server/calls/submission.h"

namespace coppice {
namespace {

bool NamesCandidate(v1::DecisionKind kind) {
  return std::ranges::count(
             std::array{v1::DECISION_KIND_VETO, v1::DECISION_KIND_PIN, v1::DECISION_KIND_UNPIN,
                        v1::DECISION_KIND_OVERRULE, v1::DECISION_KIND_CHOOSE},
             kind) > 0;
}

absl::Status Tidy(v1::Decision& decision) {
  const v1::DecisionKind kind = decision.kind();
  RETURN_IF_ERROR(Require(kind != v1::DECISION_KIND_UNSPECIFIED && v1::DecisionKind_IsValid(kind),
                          "decision.kind is required"));
  RETURN_IF_ERROR(CheckWho(decision.who()));
  RETURN_IF_ERROR(Require(std::isfinite(decision.score()), "decision.score must be finite"));
  absl::StripAsciiWhitespace(decision.mutable_note());
  if (std::ssize(decision.why()) > kMaxMessageBytes ||
      std::ssize(decision.note()) > kMaxLessonBytes || decision.fork_name().size() > kMaxNameBytes)
    return Error(v1::ERROR_REASON_TOO_LARGE,
                 "`why` may have 8 KiB, a note 1,000 bytes, and a name 200");
  if (kind != v1::DECISION_KIND_ADD) decision.clear_parent_ids();
  MaskSecrets(*decision.mutable_note());
  decision.set_approach(TidyApproach(decision.approach()));
  RETURN_IF_ERROR(
      Require(kind != v1::DECISION_KIND_NOTE || !decision.note().empty(), "the note is empty"));
  return Require((kind != v1::DECISION_KIND_BAN && kind != v1::DECISION_KIND_UNBAN) ||
                     !decision.approach().empty(),
                 "the approach needs a letter or a digit");
}

}  // namespace

absl::Status CheckWho(const std::string& who) {
  return Require(
      !who.empty() && who.size() <= kMaxNameBytes && std::ranges::none_of(who, absl::ascii_iscntrl),
      "`who` needs 1 to 200 bytes, with no control character");
}

absl::StatusOr<PreparedDecision> PrepareDecision(Backend& backend,
                                                 const v1::DecideRequest& request) {
  PreparedDecision prepared = {request.problem(), request.decision()};
  v1::Decision& decision = prepared.decision;
  RETURN_IF_ERROR(Tidy(decision));
  if (decision.kind() == v1::DECISION_KIND_ADD) {
    v1::SubmitCandidateRequest added;
    added.set_problem(request.problem());
    added.set_content(decision.content());
    *added.mutable_parent_ids() = decision.parent_ids();
    ASSIGN_OR_RETURN(prepared.entry, PrepareCandidate(backend, added));
  } else if (decision.kind() == v1::DECISION_KIND_FORK) {
    ASSIGN_OR_RETURN(prepared.fork, PrepareFork(backend, request.problem(), decision));
  }
  return prepared;
}

absl::StatusOr<v1::DecideResponse> PreparedDecision::Apply(Core& core) && {
  ASSIGN_OR_RETURN(const stored::Progress progress, core.journal().RequireProgress(problem));
  if (NamesCandidate(decision.kind()))
    RETURN_IF_ERROR(
        core.journal().RequireCandidate(progress.problem_id(), decision.candidate_id()).status());
  if (decision.kind() == v1::DECISION_KIND_FORK) {
    if (core.journal().FindProgress(decision.fork_name()))
      return Error(v1::ERROR_REASON_WRONG_STATE, "there is a problem named `", decision.fork_name(),
                   "` already");
    RETURN_IF_ERROR(core.Submit(std::move(fork)).status());
  }
  ASSIGN_OR_RETURN(Search * search, core.Find(problem));
  v1::DecideResponse response;
  ASSIGN_OR_RETURN(*response.mutable_decision(),
                   search->Decide(std::move(decision), std::move(entry)));
  *response.mutable_summary() = search->Summarize();
  return response;
}

}  // namespace coppice

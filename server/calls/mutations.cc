#include "server/calls/mutations.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/problem/checker.h"
#include "base/signals/secrets.h"
#include "base/text.h"
#include "base/times.h"
#include "server/calls/briefs.h"
#include "server/calls/decisions.h"
#include "server/calls/once.h"
#include "server/calls/submission.h"

namespace coppice::mutations {
namespace {

template <typename Response>
Pending<Response> Refused(const absl::Status& status) {
  std::promise<absl::StatusOr<Response>> answer;
  answer.set_value(status);
  return answer.get_future();
}

template <typename Response, typename Request>
Pending<Response> Post(Backend& backend, const Request& request, Change<Response> change) {
  absl::Status refusal = backend.Writable();
  refusal.Update(Require(request.request_id().size() <= kMaxRequestIdBytes, "request_id is above ",
                         kMaxRequestIdBytes, " bytes"));
  if (!refusal.ok()) return Refused<Response>(refusal);
  // Of the JSON, because protobuf writes a map's entries in no fixed order.
  const std::string digest =
      request.request_id().empty() ? "" : HashOf(request.GetTypeName() + ToJsonText(request));
  const auto result = std::make_shared<absl::StatusOr<Response>>();
  const auto answer = std::make_shared<std::promise<absl::StatusOr<Response>>>();
  Pending<Response> pending = answer->get_future();
  backend.engine->Post(
      [result, id = request.request_id(), digest, change = std::move(change)](Core& core) {
        *result = ApplyOnce(core, id, digest, change);
        return result->status();
      },
      request.ByteSizeLong(),
      [result, answer](const absl::Status& status) {
        answer->set_value(status.ok() ? std::move(*result) : status);
      });
  return pending;
}

// For the calls that answer with the problem's summary.
template <typename Response, typename Request>
Pending<Response> Steer(Backend& backend, const Request& request,
                        const std::function<absl::Status(Search&)>& steer) {
  return Post<Response>(backend, request,
                        [name = request.problem(), steer](Core& core) -> absl::StatusOr<Response> {
                          ASSIGN_OR_RETURN(Search * search, core.Find(name));
                          RETURN_IF_ERROR(steer(*search));
                          Response response;
                          *response.mutable_summary() = search->Summarize();
                          return response;
                        });
}

}  // namespace

Pending<v1::SubmitProblemResponse> Start(Backend& backend, const Caller& caller,
                                         const v1::SubmitProblemRequest& request) {
  using Response = v1::SubmitProblemResponse;
  auto submission = PrepareSubmission(backend, caller, request);
  if (!submission.ok()) return Refused<Response>(submission.status());
  return Post<Response>(
      backend, request,
      [caller, ready = *std::move(submission)](Core& core) mutable -> absl::StatusOr<Response> {
        // Meanwhile another may have taken the name, or deleted a problem with these files.
        RETURN_IF_ERROR(caller.RequireProblem(core.journal(), ready.problem.name()));
        RETURN_IF_ERROR(FillSizes(core.journal(), ready.problem));
        return core.Submit(std::move(ready));
      });
}

Pending<v1::PauseProblemResponse> Start(Backend& backend, const v1::PauseProblemRequest& request) {
  const std::string message(request.message().empty() ? "paused by its owner"
                                                      : Head(request.message(), kMaxMessageBytes));
  return Steer<v1::PauseProblemResponse>(
      backend, request, [message](Search& search) { return search.Pause(message); });
}

Pending<v1::ResumeProblemResponse> Start(Backend& backend,
                                         const v1::ResumeProblemRequest& request) {
  return Steer<v1::ResumeProblemResponse>(backend, request, &Search::Resume);
}

Pending<v1::CancelProblemResponse> Start(Backend& backend,
                                         const v1::CancelProblemRequest& request) {
  return Steer<v1::CancelProblemResponse>(backend, request, [](Search& search) {
    search.Cancel();
    return absl::OkStatus();
  });
}

Pending<v1::RaiseBudgetResponse> Start(Backend& backend, const v1::RaiseBudgetRequest& request) {
  return Steer<v1::RaiseBudgetResponse>(
      backend, request, [budget = request.budget()](Search& search) {
        RETURN_IF_ERROR(Require(budget.ByteSizeLong() > 0, "budget sets no limit"));
        RETURN_IF_ERROR(
            Require(std::isfinite(budget.cost_usd()) && FromProto(budget.time()) < kLongestSpan,
                    "budget is out of range"));
        return search.RaiseBudget(budget);
      });
}

Pending<v1::SubmitCandidateResponse> Start(Backend& backend,
                                           const v1::SubmitCandidateRequest& request) {
  using Response = v1::SubmitCandidateResponse;
  auto entry = PrepareCandidate(backend, request);
  if (!entry.ok()) return Refused<Response>(entry.status());
  return Post<Response>(
      backend, request,
      [name = request.problem(),
       ready = *std::move(entry)](Core& core) mutable -> absl::StatusOr<Response> {
        ASSIGN_OR_RETURN(Search * search, core.Find(name));
        Response response;
        ASSIGN_OR_RETURN(*response.mutable_candidate(), search->Submit(std::move(ready)));
        return response;
      });
}

Pending<v1::AddLessonResponse> Start(Backend& backend, const v1::AddLessonRequest& request) {
  using Response = v1::AddLessonResponse;
  std::string message(absl::StripAsciiWhitespace(request.message()));
  if (std::ssize(message) > kMaxLessonBytes)
    return Refused<Response>(
        Error(v1::ERROR_REASON_TOO_LARGE, "a lesson may have ", kMaxLessonBytes, " bytes"));
  MaskSecrets(message);
  return Post<Response>(
      backend, request, [request, message](Core& core) -> absl::StatusOr<Response> {
        const v1::LessonKind kind =
            request.kind() == v1::LESSON_KIND_UNSPECIFIED ? v1::LESSON_KIND_NOTE : request.kind();
        RETURN_IF_ERROR(Require(!message.empty(), "message is empty"));
        RETURN_IF_ERROR(Require(kind == v1::LESSON_KIND_NOTE || kind == v1::LESSON_KIND_RULED_OUT ||
                                    kind == v1::LESSON_KIND_MISJUDGING_TEST,
                                "kind must be NOTE, RULED_OUT or MISJUDGING_TEST"));
        ASSIGN_OR_RETURN(const Search* search, core.Find(request.problem()));
        Response response;
        *response.mutable_lesson() = search->memory().Add(kind, message, request.pinned());
        return response;
      });
}

Pending<v1::UpdateLessonResponse> Start(Backend& backend, const v1::UpdateLessonRequest& request) {
  using Response = v1::UpdateLessonResponse;
  return Post<Response>(backend, request, [request](Core& core) -> absl::StatusOr<Response> {
    RETURN_IF_ERROR(Require(!request.pinned() || !request.retired(),
                            "a lesson cannot be both pinned and retired"));
    ASSIGN_OR_RETURN(const Search* search, core.Find(request.problem()));
    Response response;
    ASSIGN_OR_RETURN(*response.mutable_lesson(), search->memory().Update(request));
    return response;
  });
}

Pending<v1::RequestSelectionResponse> Start(Backend& backend,
                                            const v1::RequestSelectionRequest& request) {
  using Response = v1::RequestSelectionResponse;
  auto settings = PrepareSelection(backend, request);
  if (!settings.ok()) return Refused<Response>(settings.status());
  return Post<Response>(backend, request,
                        [name = request.problem(),
                         ready = *std::move(settings)](Core& core) -> absl::StatusOr<Response> {
                          ASSIGN_OR_RETURN(Search * search, core.Find(name));
                          Response response;
                          ASSIGN_OR_RETURN(*response.mutable_selection(), search->Select(ready));
                          return response;
                        });
}

Pending<v1::DecideResponse> Start(Backend& backend, const v1::DecideRequest& request) {
  auto prepared = PrepareDecision(backend, request);
  if (!prepared.ok()) return Refused<v1::DecideResponse>(prepared.status());
  return Post<v1::DecideResponse>(
      backend, request,
      [ready = *std::move(prepared)](Core& core) mutable { return std::move(ready).Apply(core); });
}

Pending<v1::TakeTaskResponse> Start(Backend& backend, const v1::TakeTaskRequest& request) {
  return std::async(std::launch::deferred, [&]() -> absl::StatusOr<v1::TakeTaskResponse> {
    const absl::Duration term = FromProto(request.term());
    RETURN_IF_ERROR(backend.Writable());
    RETURN_IF_ERROR(CheckWho(request.who()));
    RETURN_IF_ERROR(
        Require(!request.has_term() || (term >= absl::Seconds(1) && term <= kLongestTerm),
                "term must be from a second to a year"));
    stored::Lease lease;
    RETURN_IF_ERROR(backend.engine->Call([&, secret = RandomId()](Core& core) -> absl::Status {
      ASSIGN_OR_RETURN(lease, core.Take(request, secret));
      return absl::OkStatus();
    }));
    v1::TakeTaskResponse response;
    RETURN_IF_ERROR(backend.database.Read([&](storage::Reader& reader) {
      Moment moment = {reader};
      *response.mutable_lease() = DescribeLease(backend.plans, moment, lease);
      return absl::OkStatus();
    }));
    return response;
  });
}

}  // namespace coppice::mutations

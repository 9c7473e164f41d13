#include "server/calls/queries.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/limits.h"
#include "base/problem/cascade.h"
#include "base/problem/checker.h"
#include "base/text.h"
#include "server/calls/page.h"
#include "server/convergence/signal_quality.h"
#include "server/memory/recall.h"
#include "server/search/ledger.h"
#include "server/search/strategy.h"

namespace coppice::queries {
namespace {

template <typename Response>
bool AddCandidate(Reader& reader, int64_t problem, v1::Candidate candidate, bool with_content,
                  Page<Response>& page, Response& response) {
  const int64_t id = candidate.id();
  if (with_content) candidate.set_content(reader.GetContent(problem, id));
  return page.Add(id, std::move(candidate), *response.mutable_candidates());
}

struct Diagnosed : Group {
  v1::Convergence convergence;
};

// With the members' scores. It replays the history, so it needs no writer and no loaded search.
std::vector<Diagnosed> GroupsOf(Reader& reader, const stored::Progress& progress) {
  const v1::Problem problem = reader.GetProblem(progress.problem_id(), progress.revision());
  const Strategy strategy(reader, progress, problem);
  std::vector<Diagnosed> groups;
  for (Group& group : strategy.chooser().Groups()) {
    for (v1::Member& member : group.members) {
      const Node& node = strategy.chooser().history()[member.candidate_id()];
      if (node.passed()) member.set_score(Oriented(problem.objective().goal(), node.fitness.score));
    }
    groups.push_back({group, strategy.Diagnose(group.number)});
  }
  return groups;
}

}  // namespace

absl::Status Answer(Reader& reader, const v1::GetProblemRequest& request,
                    v1::GetProblemResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  *response.mutable_problem() = reader.GetProblem(progress.problem_id(), progress.revision());
  *response.mutable_summary() = Published(progress.summary());
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const Caller& caller, const v1::ListProblemsRequest& request,
                    v1::ListProblemsResponse& response) {
  ASSIGN_OR_RETURN(auto page, Page<v1::ListProblemsResponse>::Open(request, response));
  reader.VisitProgress(page.last_id(), [&](const stored::Progress& progress) {
    return !caller.Reaches(progress.summary().namespace_()) ||
           page.Add(progress.problem_id(), Published(progress.summary()),
                    *response.mutable_summaries());
  });
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::GetSummaryRequest& request,
                    v1::GetSummaryResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  *response.mutable_summary() = Published(progress.summary());
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::GetCandidateRequest& request,
                    v1::GetCandidateResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  const int64_t problem = progress.problem_id();
  ASSIGN_OR_RETURN(*response.mutable_candidate(), reader.RequireCandidate(problem, request.id()));
  response.mutable_candidate()->set_content(reader.GetContent(problem, request.id()));
  for (v1::Verdict& verdict : reader.GetVerdicts(problem, request.id()))
    *response.add_verdicts() = std::move(verdict);
  for (v1::Artifact& artifact :
       reader.GetArtifacts(problem, request.id(), request.include_artifacts()))
    *response.add_artifacts() = std::move(artifact);
  if (request.include_transcript()) {
    *response.mutable_transcript() = reader.GetTranscript(problem, request.id());
    for (v1::PromptMessage& message : *response.mutable_transcript()->mutable_prompt()) {
      for (v1::PromptSegment& segment : *message.mutable_segments()) {
        if (segment.candidate_id() != 0)
          segment.set_text(reader.GetContent(problem, segment.candidate_id()));
      }
    }
  }
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::ListCandidatesRequest& request,
                    v1::ListCandidatesResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ASSIGN_OR_RETURN(auto page, Page<v1::ListCandidatesResponse>::Open(request, response));
  RETURN_IF_ERROR(Require(v1::CandidateOrder_IsValid(request.order()), "order is not known"));
  reader.VisitCandidates(progress.problem_id(), request, page.last_id(),
                         [&](v1::Candidate candidate) {
                           return AddCandidate(reader, progress.problem_id(), std::move(candidate),
                                               request.include_content(), page, response);
                         });
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::GetLineageRequest& request,
                    v1::GetLineageResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ASSIGN_OR_RETURN(auto page, Page<v1::GetLineageResponse>::Open(request, response));
  const int64_t problem = progress.problem_id();
  const bool continued = page.last_id() != 0;
  ASSIGN_OR_RETURN(
      v1::Candidate candidate,
      reader.RequireCandidate(problem, continued ? page.last_id() : request.candidate_id()));
  const auto add = [&] {
    return AddCandidate(reader, problem, candidate, request.include_content(), page, response);
  };
  for (bool room = continued || add(); room && !candidate.parent_ids().empty(); room = add()) {
    candidate = reader.GetCandidate(problem, candidate.parent_ids(0));
  }
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::ListPopulationsRequest& request,
                    v1::ListPopulationsResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ASSIGN_OR_RETURN(auto page, Page<v1::ListPopulationsResponse>::Open(request, response));
  const std::vector<Diagnosed> groups = GroupsOf(reader, progress);
  for (int64_t i = page.last_id(); i < std::ssize(groups); ++i) {
    const Diagnosed& group = groups[i];
    v1::Population population;
    population.set_name(group.name);
    population.set_state(group.state);
    *population.mutable_convergence() = group.convergence;
    population.set_members(std::ssize(group.members));
    if (!group.members.empty() && group.members[0].has_score())
      *population.mutable_best() = group.members[0];
    if (!page.Add(i + 1, std::move(population), *response.mutable_populations())) break;
  }
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::ListMembersRequest& request,
                    v1::ListMembersResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ASSIGN_OR_RETURN(auto page, Page<v1::ListMembersResponse>::Open(request, response));
  const std::vector<Diagnosed> groups = GroupsOf(reader, progress);
  const auto group =
      std::ranges::find(groups, absl::AsciiStrToLower(request.population()), &Group::name);
  if (group == groups.end()) {
    return Error(v1::ERROR_REASON_POPULATION_NOT_FOUND, "there is no population `",
                 OneLine(request.population(), kMaxNameBytes), "`; the first is `",
                 groups.front().name, "`");
  }
  for (int64_t i = page.last_id(); i < std::ssize(group->members); ++i) {
    if (!page.Add(i + 1, group->members[i], *response.mutable_members())) break;
  }
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::ListApproachesRequest& request,
                    v1::ListApproachesResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ASSIGN_OR_RETURN(auto page, Page<v1::ListApproachesResponse>::Open(request, response));
  reader.VisitApproaches(
      progress.problem_id(), page.last_id(), [&](const stored::Approach& record) {
        return page.Add(record.id(), record.approach(), *response.mutable_approaches());
      });
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::ListLessonsRequest& request,
                    v1::ListLessonsResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ASSIGN_OR_RETURN(auto page, Page<v1::ListLessonsResponse>::Open(request, response));
  const std::string space =
      reader.GetProblem(progress.problem_id(), progress.revision()).memory().namespace_();
  const auto add = [&](const v1::Lesson& lesson) {
    return lesson.count() == 0 || (lesson.retired() && !request.include_retired()) ||
           page.Add(lesson.id(), lesson, *response.mutable_lessons());
  };
  if (request.query().empty()) {
    reader.VisitLessons(space, page.last_id(), add);
  } else {
    for (const v1::Lesson& lesson : SearchLessons(reader, space, request.query(), page.size()))
      add(lesson);
    response.clear_next_page_token();
  }
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::GetSignalQualityRequest& request,
                    v1::GetSignalQualityResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  const v1::Problem problem = reader.GetProblem(progress.problem_id(), progress.revision());
  SignalMeter meter(problem);
  reader.VisitCandidates(progress.problem_id(), {}, 0, [&](v1::Candidate candidate) {
    if (candidate.status() != v1::CANDIDATE_STATUS_PENDING)
      meter.Observe(BeforeAudit(std::move(candidate)));
    return true;
  });
  for (v1::SignalQuality& quality : meter.Report()) *response.add_signals() = std::move(quality);
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::FindMissingBlobsRequest& request,
                    v1::FindMissingBlobsResponse& response) {
  if (request.hashes_size() > kMaxBundleFiles)
    return Error(v1::ERROR_REASON_TOO_LARGE, "more than ", kMaxBundleFiles, " hashes");
  for (const std::string& hash : request.hashes()) {
    if (!reader.BlobSize(hash)) response.add_hashes(hash);
  }
  return absl::OkStatus();
}

}  // namespace coppice::queries

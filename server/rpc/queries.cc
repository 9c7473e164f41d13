#include "server/rpc/queries.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/limits.h"
#include "base/text.h"
#include "server/rpc/backend.h"
#include "server/search/strategy.h"

namespace coppice::queries {
namespace {

// Fills one page. Its token is the id of the last item, and it is set only if another follows.
template <typename Response>
class Page {
 public:
  template <typename Request>
  static absl::StatusOr<Page> Open(const Request& request, Response& response) {
    Page page(response, request.page_size() == 0 ? 100 : std::min(request.page_size(), 1000));
    RETURN_IF_ERROR(Require(request.page_size() >= 0, "page_size is negative"));
    RETURN_IF_ERROR(
        Require(request.page_token().empty() ||
                    (absl::SimpleAtoi(request.page_token(), &page.last_id_) && page.last_id_ > 0),
                "page_token is not one that this call gave"));
    return page;
  }

  // 0 before the first item of the first page.
  int64_t last_id() const { return last_id_; }

  // Returns false, and leaves the item out, when the page is full.
  template <typename Item>
  bool Add(int64_t id, Item item, google::protobuf::RepeatedPtrField<Item>& items) {
    bytes_ += item.ByteSizeLong();
    if (items.size() == size_ || (!items.empty() && bytes_ > 2 * kMiB)) {
      response_->set_next_page_token(absl::StrCat(last_id_));
      return false;
    }
    items.Add(std::move(item));
    last_id_ = id;
    return true;
  }

 private:
  Page(Response& response, int size) : response_(&response), size_(size) {}

  Response* response_;
  int size_;
  size_t bytes_ = 0;
  int64_t last_id_ = 0;
};

template <typename Response>
bool AddCandidate(Reader& reader, int64_t problem, v1::Candidate candidate, bool with_content,
                  Page<Response>& page, Response& response) {
  const int64_t id = candidate.id();
  if (with_content) candidate.set_content(reader.GetContent(problem, id));
  return page.Add(id, std::move(candidate), *response.mutable_candidates());
}

// With the members' scores. It replays the history, so it needs no writer and no loaded search.
std::vector<Group> GroupsOf(Reader& reader, const stored::Progress& progress) {
  const v1::Problem problem = reader.GetProblem(progress.problem_id(), progress.revision());
  Strategy strategy(reader, progress.problem_id(), problem);
  std::vector<Group> groups = strategy.chooser().Groups();
  for (Group& group : groups) {
    for (v1::Member& member : group.members) {
      const Node& node = strategy.chooser().history()[member.candidate_id()];
      if (node.passed()) member.set_score(Oriented(problem.objective().goal(), node.fitness.score));
    }
  }
  return groups;
}

}  // namespace

absl::Status Answer(Reader& reader, const v1::GetProblemRequest& request,
                    v1::GetProblemResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  *response.mutable_problem() = reader.GetProblem(progress.problem_id(), progress.revision());
  *response.mutable_summary() = progress.summary();
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::ListProblemsRequest& request,
                    v1::ListProblemsResponse& response) {
  ASSIGN_OR_RETURN(auto page, Page<v1::ListProblemsResponse>::Open(request, response));
  reader.VisitProgress(page.last_id(), [&](const stored::Progress& progress) {
    return page.Add(progress.problem_id(), progress.summary(), *response.mutable_summaries());
  });
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::GetSummaryRequest& request,
                    v1::GetSummaryResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  *response.mutable_summary() = progress.summary();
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
  ASSIGN_OR_RETURN(v1::Candidate candidate,
                   reader.RequireCandidate(problem, continued ? page.last_id() : request.id()));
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
  const std::vector<Group> groups = GroupsOf(reader, progress);
  for (int64_t i = page.last_id(); i < std::ssize(groups); ++i) {
    const Group& group = groups[i];
    v1::Population population;
    population.set_name(group.name);
    population.set_state(group.state);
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
  const std::vector<Group> groups = GroupsOf(reader, progress);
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

absl::Status Answer(Reader& reader, const v1::GetSelectionRequest& request,
                    v1::GetSelectionResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  const auto selection = reader.FindSelection(
      progress.problem_id(), request.id() == 0 ? progress.last_selection_id() : request.id());
  if (!selection)
    return Error(v1::ERROR_REASON_SELECTION_NOT_FOUND, "`", request.problem(),
                 "` has no such selection");
  *response.mutable_selection() = *selection;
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

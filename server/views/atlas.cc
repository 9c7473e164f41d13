#include "server/views/atlas.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "absl/container/btree_set.h"
#include "absl/strings/numbers.h"
#include "base/errors.h"
#include "base/times.h"
#include "server/views/funnel.h"

namespace coppice {
namespace {

constexpr int kNodesPerPage = 50'000;
constexpr absl::Duration kKeptFor = absl::Minutes(5);
// Past this, reading every candidate in order is as quick as finding out which changed.
constexpr int kMostEventsFollowed = 50'000;

// The candidates that the events after `cursor` touched. Nothing when all must be read again.
std::optional<absl::btree_set<int64_t>> Touched(storage::Reader& reader, int64_t problem,
                                                int64_t cursor) {
  absl::btree_set<int64_t> ids;
  int events = 0;
  bool known = cursor > 0;
  reader.VisitEvents(problem, cursor, [&](const v1::Event& event) {
    ids.insert({event.candidate_added().candidate_id(), event.candidate_settled().candidate_id(),
                event.candidate_audited().candidate_id(), event.candidate_amended().candidate_id(),
                event.decided().candidate_id()});
    const auto& sent = event.round_started().candidate_ids();
    ids.insert(sent.begin(), sent.end());
    return known = known && !event.problem_changed().rescored() && ++events < kMostEventsFollowed;
  });
  ids.erase(0);
  return known ? std::optional(std::move(ids)) : std::nullopt;
}

}  // namespace

class Atlas::Chart {
 public:
  void List(storage::Reader& reader, const stored::Progress& progress, int64_t after_cursor,
            int64_t after_id, v1::ListNodesResponse& response) {
    const absl::MutexLock lock(&mutex_);
    CatchUp(reader, progress);
    response.set_cursor(cursor_);
    for (int64_t i = std::max(after_id, FirstChanged(after_cursor)); i < std::ssize(nodes_); ++i) {
      const Outline& node = nodes_[i];
      if (node.cursor <= after_cursor) continue;
      if (response.ids_size() == kNodesPerPage)
        return response.set_next_page_token(absl::StrCat(i));
      response.add_ids(i + 1);
      response.add_parent_ids(node.parent_id);
      response.add_statuses(node.status);
      response.add_scores(node.score);
      response.add_origins(node.origin);
      response.add_tokens(node.input_tokens + node.output_tokens);
      response.add_costs_usd(node.cost_usd);
      response.add_milliseconds(node.milliseconds);
    }
  }

  void Sum(storage::Reader& reader, const stored::Progress& progress,
           v1::GetFunnelResponse& response) {
    const absl::MutexLock lock(&mutex_);
    CatchUp(reader, progress);
    response.set_cursor(cursor_);
    if (progress.revision() > revision_) {
      const v1::Problem problem = reader.GetProblem(progress.problem_id(), progress.revision());
      revision_ = progress.revision();
      stages_.clear();
      for (const v1::Stage& stage : problem.stages()) {
        if (!stage.holdout() && !stage.has_round()) stages_.push_back(stage.name());
      }
    }
    funnel_.Report(stages_, response);
  }

 private:
  static constexpr int64_t kBlock = 1024;

  // No node before this index was read after that cursor.
  int64_t FirstChanged(int64_t after_cursor) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto block =
        std::ranges::find_if(block_cursors_, [&](int64_t read) { return read > after_cursor; });
    return (block - block_cursors_.begin()) * kBlock;
  }

  // If a read throws, the next call does all of this again.
  void CatchUp(storage::Reader& reader, const stored::Progress& progress)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const int64_t now = reader.Cursor();
    if (now <= cursor_) return;
    const int64_t problem = progress.problem_id();
    const absl::Time start = FromProto(progress.summary().create_time());
    nodes_.resize(progress.last_candidate_id());
    block_cursors_.resize(nodes_.size() / kBlock + 1);
    if (const auto ids = Touched(reader, problem, cursor_)) {
      for (const int64_t id : *ids) {
        if (const auto candidate = reader.FindCandidate(problem, id)) Put(*candidate, start, now);
      }
    } else {
      reader.VisitCandidates(problem, {}, 0, [&](const v1::Candidate& candidate) {
        Put(candidate, start, now);
        return true;
      });
    }
    cursor_ = now;
  }

  void Put(const v1::Candidate& candidate, absl::Time start, int64_t cursor)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    Outline& node = nodes_.at(candidate.id() - 1);
    funnel_.Count(node, -1);
    node = {.parent_id = candidate.parent_ids().empty() ? 0 : candidate.parent_ids(0),
            .score = candidate.score(),
            .cost_usd = candidate.usage().cost_usd(),
            .input_tokens = candidate.usage().input_tokens(),
            .output_tokens = candidate.usage().output_tokens(),
            .milliseconds = absl::ToInt64Milliseconds(FromProto(candidate.create_time()) - start),
            .cursor = cursor,
            .generator = funnel_.NumberOf(candidate.expansion().generator()),
            .stage = funnel_.NumberOf(candidate.failure().stage()),
            .status = candidate.status(),
            .origin = candidate.origin(),
            .operation = candidate.expansion().operator_(),
            .failure = candidate.failure().kind(),
            .gained = candidate.gained()};
    funnel_.Count(node, 1);
    block_cursors_[(candidate.id() - 1) / kBlock] = cursor;
  }

  absl::Mutex mutex_;
  int64_t cursor_ ABSL_GUARDED_BY(mutex_) = 0;
  // By id, less one.
  std::deque<Outline> nodes_ ABSL_GUARDED_BY(mutex_);
  // The latest cursor in each block of nodes, which spares a poll the old ones.
  std::vector<int64_t> block_cursors_ ABSL_GUARDED_BY(mutex_);
  Funnel funnel_ ABSL_GUARDED_BY(mutex_);
  int64_t revision_ ABSL_GUARDED_BY(mutex_) = -1;
  std::vector<std::string> stages_ ABSL_GUARDED_BY(mutex_);
};

absl::Status Atlas::Answer(storage::Reader& reader, const v1::ListNodesRequest& request,
                           v1::ListNodesResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  int64_t after_id = 0;
  if (!request.page_token().empty() &&
      (!absl::SimpleAtoi(request.page_token(), &after_id) || after_id < 0))
    return Error(v1::ERROR_REASON_INVALID_REQUEST, "page_token is not one that this call gave");
  if (request.after_cursor() < 0 || request.after_cursor() > reader.Cursor())
    return Error(v1::ERROR_REASON_INVALID_REQUEST, "after_cursor is not one of this database");
  ChartOf(progress.problem_id())
      ->List(reader, progress, request.after_cursor(), after_id, response);
  return absl::OkStatus();
}

absl::Status Atlas::Answer(storage::Reader& reader, const v1::GetFunnelRequest& request,
                           v1::GetFunnelResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ChartOf(progress.problem_id())->Sum(reader, progress, response);
  return absl::OkStatus();
}

std::shared_ptr<Atlas::Chart> Atlas::ChartOf(int64_t problem) {
  const absl::MutexLock lock(&mutex_);
  Kept& kept = charts_[problem];
  if (kept.chart == nullptr) kept.chart = std::make_shared<Chart>();
  const absl::Time now = kept.last_use = Now();
  std::erase_if(charts_, [&](const auto& entry) { return entry.second.last_use < now - kKeptFor; });
  return kept.chart;
}

}  // namespace coppice

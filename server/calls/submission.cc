#include "server/calls/submission.h"

#include <algorithm>
#include <random>

#include <cmath>
#include "absl/strings/str_join.h"
#include "base/failure.h"
#include "base/limits.h"
#include "base/problem/bundle.h"
#include "base/problem/cascade.h"
#include "base/problem/checker.h"
#include "base/problem/defaults.h"
#include "base/problem/validate.h"
#include "base/source/markers.h"
#include "base/text.h"
#include "base/units.h"
#include "server/calls/blobs.h"
#include "server/policies/policy.h"

namespace coppice {
namespace {

constexpr int kMaxParents = 16;

absl::Status StoreInlineFiles(Engine& engine, const v1::SubmitProblemRequest& request,
                              v1::Problem& problem) {
  if (request.inline_files_size() > kMaxBundleFiles)
    return Error(v1::ERROR_REASON_TOO_LARGE, "more than ", kMaxBundleFiles, " files");
  for (const auto& [path, text] : request.inline_files()) {
    v1::File& file = *problem.add_files();
    file.set_path(path);
    file.set_hash(HashOf(text));
    BlobUpload upload(engine);
    RETURN_IF_ERROR(upload.Add(text));
    RETURN_IF_ERROR(upload.Finish(file.hash()));
  }
  return absl::OkStatus();
}

absl::Status CheckPolicy(const std::string& name) {
  const std::vector<std::string> names = PolicyNames();
  if (std::ranges::binary_search(names, name)) return absl::OkStatus();
  return Error(v1::ERROR_REASON_INVALID_PROBLEM, "search.policy: `", OneLine(name, 100),
               "` is not one of ", absl::StrJoin(names, ", "), "; the nearest is `",
               Nearest(name, names), "`");
}

absl::StatusOr<std::string> ReadText(storage::Reader& reader, const v1::Problem& problem,
                                     const std::string& path, absl::string_view field) {
  const std::string bytes = reader.WholeBlob(FindFile(problem, path)->hash());
  if (IsUtf8(bytes) && bytes.find('\0') == std::string::npos)
    return std::string(WithoutByteOrderMark(bytes));
  return Error(v1::ERROR_REASON_INVALID_PROBLEM, field, ": `", path,
               "` is not UTF-8 text; save it as UTF-8");
}

void AddSeed(storage::Reader& reader, const v1::Proposal& seed, Submission& submission) {
  submission.seeds.emplace_back(Screen(submission.problem, std::nullopt, seed, BlobsOf(reader)))
      .candidate.set_origin(v1::ORIGIN_SEED);
}

absl::Status ScreenSeeds(storage::Reader& reader, Submission& submission) {
  const v1::Problem& problem = submission.problem;
  const bool patches = problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH;
  if (patches && problem.candidate().seeds().empty() && !IsEnsemble(problem))
    AddSeed(reader, {}, submission);
  for (int i = 0; i < problem.candidate().seeds_size(); ++i) {
    const std::string& path = problem.candidate().seeds(i);
    const std::string field = absl::StrCat("candidate.seeds[", i, "]");
    v1::Proposal seed;
    ASSIGN_OR_RETURN(*seed.mutable_content(), ReadText(reader, problem, path, field));
    if (const auto parts = SplitAtMarkers(seed.content());
        !parts.ok() && !patches && !problem.candidate().ignore_markers()) {
      return Error(v1::ERROR_REASON_INVALID_PROBLEM, field, ": `", path, "`, ",
                   parts.status().message());
    }
    AddSeed(reader, seed, submission);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status FillSizes(storage::Reader& reader, v1::Problem& problem) {
  for (v1::File& file : *problem.mutable_files()) {
    const auto size = file.link().empty() ? reader.BlobSize(file.hash()) : 0;
    if (!size)
      return Error(v1::ERROR_REASON_BLOB_NOT_FOUND, "the blob of `", file.path(),
                   "` has not been uploaded");
    file.set_size_bytes(*size);
  }
  return absl::OkStatus();
}

absl::StatusOr<Submission> PrepareSubmission(Backend& backend, const Caller& caller,
                                             const v1::SubmitProblemRequest& request) {
  RETURN_IF_ERROR(backend.Writable());
  Submission submission = {.problem = request.problem(),
                           .fresh_seed = std::random_device()() >> 1,
                           .rescore = request.rescore(),
                           .reverify = request.reverify()};
  v1::Problem& problem = submission.problem;
  RETURN_IF_ERROR(StoreInlineFiles(*backend.engine, request, problem));
  FillDefaults(problem);
  RETURN_IF_ERROR(caller.RequireNamespace(problem.memory().namespace_()));
  RETURN_IF_ERROR(backend.database.Read([&](storage::Reader& reader) {
    RETURN_IF_ERROR(FillSizes(reader, problem));
    RETURN_IF_ERROR(Validate(problem));
    RETURN_IF_ERROR(CheckPolicy(problem.search().policy()));
    for (const std::string& path : problem.candidate().context()) {
      RETURN_IF_ERROR(ReadText(reader, problem, path, "candidate.context").status());
    }
    return ScreenSeeds(reader, submission);
  }));
  return submission;
}

absl::StatusOr<Entry> PrepareCandidate(Backend& backend,
                                       const v1::SubmitCandidateRequest& request) {
  if (std::ssize(request.content()) > kMaxCandidateBytes) {
    return Error(v1::ERROR_REASON_TOO_LARGE, "a candidate may have ",
                 FormatSize(kMaxCandidateBytes));
  }
  RETURN_IF_ERROR(
      Require(request.parent_ids_size() <= kMaxParents, "parent_ids has more than ", kMaxParents));
  v1::Proposal proposal;
  proposal.set_content(request.content());
  if (request.has_imported()) proposal.set_technique("import");
  v1::Verdict found;
  for (const auto& [name, value] : request.imported().metrics()) {
    if (std::isfinite(value)) (*found.mutable_metrics())[name] = value;
  }
  if (const auto excess = Oversize(found))
    return Error(v1::ERROR_REASON_TOO_LARGE, "`imported` ", *excess);
  Entry entry;
  RETURN_IF_ERROR(backend.database.Read([&](storage::Reader& reader) -> absl::Status {
    ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
    std::optional<std::string> parent;
    const auto plan = backend.plans.Get(reader, progress.problem_id(), progress.revision());
    for (const int64_t id : request.parent_ids())
      RETURN_IF_ERROR(reader.RequireCandidate(progress.problem_id(), id).status());
    if (!request.parent_ids().empty() && !request.has_imported())
      parent = reader.GetContent(progress.problem_id(), request.parent_ids(0));
    entry = Screen(plan->problem, parent, proposal, BlobsOf(reader));
    if (found.metrics().contains(plan->problem.objective().metric())) {
      *entry.candidate.mutable_metrics() = found.metrics();
      entry.candidate.set_feedback(HeadAndTail(request.imported().feedback(), kMaxFeedbackBytes));
    }
    return absl::OkStatus();
  }));
  entry.candidate.set_origin(v1::ORIGIN_SUBMITTED);
  *entry.candidate.mutable_parent_ids() = request.parent_ids();
  return entry;
}

absl::StatusOr<v1::SelectionSettings> PrepareSelection(Backend& backend,
                                                       const v1::RequestSelectionRequest& request) {
  v1::Problem problem;
  RETURN_IF_ERROR(backend.database.Read([&](storage::Reader& reader) -> absl::Status {
    ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
    problem = reader.GetProblem(progress.problem_id(), progress.revision());
    return absl::OkStatus();
  }));
  if (!request.settings().by().empty()) problem.mutable_selection()->clear_by();
  problem.mutable_selection()->MergeFrom(request.settings());
  FillDefaults(problem);
  RETURN_IF_ERROR(Validate(problem));
  return problem.selection();
}

absl::StatusOr<Submission> PrepareFork(Backend& backend, const std::string& problem,
                                       const v1::Decision& decision) {
  Submission submission = {.forked_from = v1::Fork()};
  submission.forked_from->set_problem(problem);
  submission.forked_from->set_candidate_id(decision.candidate_id());
  RETURN_IF_ERROR(backend.database.Read([&](storage::Reader& reader) -> absl::Status {
    ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(problem));
    ASSIGN_OR_RETURN(const v1::Candidate origin,
                     reader.RequireCandidate(progress.problem_id(), decision.candidate_id()));
    submission.problem = reader.GetProblem(progress.problem_id(), progress.revision());
    submission.problem.set_name(decision.fork_name());
    // Decisions stay with the problem that they were made in.
    auto& banned = *submission.problem.mutable_approaches()->mutable_banned();
    for (const stored::Ban& ban : progress.bans())
      banned.erase(std::remove(banned.begin(), banned.end(), ban.approach()), banned.end());
    RETURN_IF_ERROR(Validate(submission.problem));
    v1::Proposal seed;
    seed.set_content(reader.GetContent(progress.problem_id(), origin.id()));
    if (seed.content().empty() && ComesFromAnswer(origin.failure().kind()))
      return Error(v1::ERROR_REASON_WRONG_STATE, "#", origin.id(), " has no content");
    seed.set_approach(origin.approach());
    seed.set_idea(origin.idea());
    AddSeed(reader, seed, submission);
    return absl::OkStatus();
  }));
  return submission;
}

BlobReader BlobsOf(storage::Reader& reader) {
  return [&reader](const v1::File& file) { return reader.WholeBlob(file.hash()); };
}

}  // namespace coppice

#include "server/search/stored_gates.h"

#include "base/enums.h"
#include "base/patch/gate.h"
#include "base/problem/cascade.h"
#include "base/signals/signal.h"
#include "server/gates/gate.h"
#include "server/gates/screen.h"

namespace coppice {
namespace {

BlobReader StoredBlobs(const Dossier& dossier) {
  return [&dossier](const v1::File& file) { return dossier.journal().WholeBlob(file.hash()); };
}

}  // namespace

std::optional<v1::Failure> GateFailure(const v1::Problem& before, const Dossier& dossier,
                                       const v1::Candidate& candidate) {
  storage::Journal& journal = dossier.journal();
  const bool was_stopped = IsLiftableGate(candidate.failure().kind());
  // A waived cap would hide the gates that come after it.
  std::optional<v1::Problem> uncapped;
  if (IsWaived(candidate, Word(v1::FAILURE_KIND_TOO_LARGE)))
    uncapped.emplace(dossier.problem).mutable_candidate()->clear_max_size_bytes();
  const v1::Problem& problem = uncapped ? *uncapped : dossier.problem;
  const std::string content = journal.GetContent(dossier.id(), candidate.id());
  // An imported candidate was not held to its parent's markers, and looks like any submitted one.
  std::optional<std::string> parent;
  if (!candidate.parent_ids().empty() && (candidate.origin() == v1::ORIGIN_GENERATED ||
                                          was_stopped || before.candidate().ignore_markers()))
    parent = journal.GetContent(dossier.id(), candidate.parent_ids(0));
  std::optional<v1::Failure> failure = RunGates({problem, content, parent});
  if (!failure && problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH)
    failure = CheckPatch(problem, content, StoredBlobs(dossier)).failure;
  if (!failure || IsWaived(candidate, Word(failure->kind()))) return std::nullopt;
  // A patch that no longer applies fails in its first stage, which a later rescoring tries again.
  if (!IsLiftableGate(failure->kind()))
    return was_stopped ? std::optional(candidate.failure()) : std::nullopt;
  Distil(*failure);
  return failure;
}

std::string FingerprintOfStored(const Dossier& dossier, int64_t candidate_id) {
  v1::Proposal proposal;
  proposal.set_content(dossier.journal().GetContent(dossier.id(), candidate_id));
  return Screen(dossier.problem, std::nullopt, proposal, StoredBlobs(dossier)).fingerprint;
}

}  // namespace coppice

#include "server/gates/screen.h"

#include "base/failure.h"
#include "base/limits.h"
#include "base/problem/approach.h"
#include "base/problem/cascade.h"
#include "base/signals/signal.h"
#include "base/source/fingerprint.h"
#include "base/source/markers.h"
#include "base/text.h"
#include "server/gates/sketch.h"

namespace coppice {
namespace {

std::optional<v1::Failure> Objection(const v1::Problem& problem,
                                     const std::optional<std::string>& parent,
                                     const v1::Proposal& proposal) {
  if (proposal.has_failure()) {
    return MakeFailure(proposal.failure().kind(),
                       HeadAndTail(proposal.failure().message(), kMaxMessageBytes));
  }
  if (auto failure = SizeFailure(problem, std::ssize(proposal.content()))) return failure;
  if (!parent) return std::nullopt;
  if (proposal.content() == *parent)
    return MakeFailure(v1::FAILURE_KIND_UNCHANGED, "the answer is exactly its parent");
  const absl::Status markers = CheckMarkers(*parent, proposal.content());
  if (!markers.ok()) return MakeFailure(v1::FAILURE_KIND_OUTSIDE_BLOCK, markers.message());
  return std::nullopt;
}

Syntax SyntaxOf(const v1::CandidateSettings& settings) {
  if (settings.kind() == v1::CANDIDATE_KIND_TEXT) return Syntax::kUnknown;
  return settings.kind() == v1::CANDIDATE_KIND_JSON ? Syntax::kJson
                                                    : LanguageOf(settings.suffix()).syntax;
}

}  // namespace

Entry Screen(const v1::Problem& problem, const std::optional<std::string>& parent,
             const v1::Proposal& proposal) {
  Entry entry;
  entry.candidate.set_size_bytes(std::ssize(proposal.content()));
  entry.candidate.set_operation(std::string(Head(proposal.operation(), kMaxNameBytes)));
  entry.candidate.set_approach(TidyApproach(proposal.approach()));
  entry.candidate.set_idea(OneLine(proposal.idea(), kMaxIdeaBytes));
  if (const auto failure = Objection(problem, parent, proposal)) {
    Distil(*entry.candidate.mutable_failure() = *failure);
  } else {
    entry.fingerprint = Fingerprint(SyntaxOf(problem.candidate()), proposal.content());
    entry.sketch =
        problem.search().proximity().has_embeddings()
            ? SketchOfEmbedding({proposal.embedding().data(),
                                 proposal.embedding().data() + proposal.embedding_size()})
            : SketchOfText(SyntaxOf(problem.candidate()), proposal.content());
    entry.embedding_error = OneLine(proposal.embedding_error(), kKiB);
  }

  v1::Transcript transcript = proposal.transcript();
  if (std::ssize(proposal.content()) <= kMaxCandidateBytes) {
    entry.content = storage::Pack(proposal.content());
  } else {
    // Too large for a page of candidates, but paid for.
    transcript.mutable_reply()
        ->append(transcript.reply().empty() ? "" : "\n")
        .append(proposal.content());
  }
  entry.transcript = storage::Pack(transcript.SerializeAsString());
  return entry;
}

}  // namespace coppice

#include "server/gates/screen.h"

#include "base/failure.h"
#include "base/limits.h"
#include "base/patch/gate.h"
#include "base/problem/approach.h"
#include "base/signals/signal.h"
#include "base/source/fingerprint.h"
#include "base/text.h"
#include "server/gates/gate.h"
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
  return RunGates({problem, proposal.content(), parent});
}

Syntax SyntaxOf(const v1::CandidateSettings& settings) {
  if (settings.kind() == v1::CANDIDATE_KIND_TEXT) return Syntax::kUnknown;
  return settings.kind() == v1::CANDIDATE_KIND_JSON ? Syntax::kJson
                                                    : LanguageOf(settings.suffix()).syntax;
}

constexpr int kMostLeftOut = 20;

// Sets the fingerprint and the sketch, unless it fails.
std::optional<v1::Failure> Identify(const v1::Problem& problem, const std::string& content,
                                    const BlobReader& read, Entry& entry) {
  if (problem.candidate().kind() != v1::CANDIDATE_KIND_PATCH) {
    const Lexed source(SyntaxOf(problem.candidate()), content);
    entry.fingerprint = Fingerprint(source);
    entry.sketch = SketchOfText(source);
    return std::nullopt;
  }
  CheckedPatch checked = CheckPatch(problem, content, read);
  entry.fingerprint = checked.fingerprint;
  entry.sketch = SketchOfPatch(checked.patch);
  entry.candidate.set_empty(!checked.failure && entry.sketch.empty());
  return checked.failure;
}

}  // namespace

Entry Screen(const v1::Problem& problem, const std::optional<std::string>& parent,
             const v1::Proposal& proposal, const BlobReader& read) {
  Entry entry;
  entry.candidate.set_size_bytes(std::ssize(proposal.content()));
  entry.candidate.set_technique(std::string(Head(proposal.technique(), kMaxNameBytes)));
  entry.candidate.set_approach(TidyApproach(proposal.approach()));
  entry.candidate.set_idea(OneLine(proposal.idea(), kMaxIdeaBytes));
  entry.candidate.set_cut_off(OneLine(proposal.cut_off(), kMaxIdeaBytes));
  for (const std::string& path : proposal.left_out()) {
    if (entry.candidate.left_out_size() < kMostLeftOut)
      entry.candidate.add_left_out(OneLine(path, kMaxIdeaBytes));
  }
  std::optional<v1::Failure> failure = Objection(problem, parent, proposal);
  if (!failure) failure = Identify(problem, proposal.content(), read, entry);
  if (failure) {
    Distil(*entry.candidate.mutable_failure() = *failure);
  } else if (problem.search().proximity().has_embeddings()) {
    entry.sketch = SketchOfEmbedding(
        {proposal.embedding().data(), proposal.embedding().data() + proposal.embedding_size()});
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

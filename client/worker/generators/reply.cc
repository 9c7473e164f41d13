#include "client/worker/generators/reply.h"

#include <re2/re2.h>

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/failure.h"
#include "base/source/language.h"
#include "base/source/markers.h"
#include "client/worker/generators/edit_blocks.h"
#include "client/worker/generators/fences.h"
#include "client/worker/generators/line_endings.h"
#include "client/worker/generators/wrapping.h"

namespace coppice {
namespace {

using absl::string_view;
using BareText = std::vector<string_view>;

constexpr string_view kThink = "<think>";
constexpr string_view kThinkEnd = "</think>";

v1::Proposal Failed(v1::FailureKind kind, string_view message) {
  v1::Proposal proposal;
  *proposal.mutable_failure() = MakeFailure(kind, message);
  return proposal;
}

// Where `line` ends the reasoning. A tag in the middle of a line may be a string in some code.
size_t ReasoningEnd(string_view line, bool in_code) {
  const string_view bare = absl::StripAsciiWhitespace(line);
  const bool ends =
      bare == kThinkEnd || absl::StartsWith(line, kThinkEnd) || absl::EndsWith(bare, kThinkEnd);
  return in_code && !ends ? string_view::npos : line.find(kThinkEnd);
}

// Follows a reply line by line, into and out of its fences and edit blocks.
class CodeTracker {
 public:
  bool inside() const { return in_edit_ || fence_; }

  void Pass(string_view line) {
    if (in_edit_ || OpensEditBlock(line)) {
      in_edit_ = !ClosesEditBlock(line);
    } else if (!fence_) {
      fence_ = FenceLine::Read(line);
    } else if (fence_->IsClosedBy(line)) {
      fence_.reset();
    }
  }

 private:
  bool in_edit_ = false;
  std::optional<FenceLine> fence_;
};

// What follows the reasoning; nothing if that never ends. Some chat templates put the opening tag
// in the prompt, so a closing tag alone counts too, though not within code.
std::optional<BareText> WithoutReasoning(const BareText& lines) {
  BareText answer;
  bool thinking = false;
  CodeTracker code;
  for (string_view line : lines) {
    const bool in_code = code.inside();
    if (!in_code && absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), kThink))
      thinking = true;
    const bool unopened = !thinking && !in_code && !absl::StrContains(line, kThink) &&
                          ReasoningEnd(line, true) != string_view::npos;
    if (const size_t end = ReasoningEnd(line, in_code);
        (thinking || unopened) && end != string_view::npos) {
      if (unopened) answer.clear();
      thinking = false;
      code = CodeTracker();
      line = absl::StripLeadingAsciiWhitespace(line.substr(end + kThinkEnd.size()));
    }
    if (!thinking) answer.push_back(line);
    code.Pass(line);
  }
  return thinking ? std::nullopt : std::optional(answer);
}

// As `Approach: beam search`, also in bold or in a list.
bool ReadLabel(string_view line, v1::Proposal& labels) {
  static const LazyRE2 kLabel = {
      R"((?i)(?:[\s>*_#-]|\d[.)])*(approach|idea)[*_\s]*(?::|：)[*_`\s]*(.*?)[*_`\s]*)"};
  std::string name;
  std::string text;
  if (!RE2::FullMatch({line.data(), line.size()}, *kLabel, &name, &text)) return false;
  std::string& label =
      absl::EqualsIgnoreCase(name, "idea") ? *labels.mutable_idea() : *labels.mutable_approach();
  if (label.empty()) label = text;
  return true;
}

bool IsLabel(string_view line) {
  v1::Proposal labels;
  return ReadLabel(line, labels);
}

// Only outside code, where such a line is no comment of the program's.
v1::Proposal LabelsIn(const BareText& lines) {
  v1::Proposal labels;
  CodeTracker code;
  for (const string_view line : lines) {
    if (!code.inside()) ReadLabel(line, labels);
    code.Pass(line);
  }
  return labels;
}

bool HasMarkerLine(const BareText& lines) {
  return std::ranges::any_of(lines,
                             [](string_view line) { return MarkerOf(line) != Marker::kNone; });
}

// Of several fences, the program is the one with the parent's markers, or else in its language.
// Among those, a whole program beats a snippet of usage, and then the last stands.
const FencedBlock* ChooseProgram(const v1::Brief& brief, string_view parent,
                                 const std::vector<FencedBlock>& blocks) {
  const Language language = LanguageOf(brief.suffix());
  const bool marked = HasMarkers(parent);
  const BareText parent_lines = BareLines(parent);
  const absl::flat_hash_set<string_view> known(parent_lines.begin(), parent_lines.end());
  const FencedBlock* chosen = nullptr;
  std::tuple<bool, bool, bool, bool, size_t> best;
  for (const FencedBlock& block : blocks) {
    const bool has_markers = marked && HasMarkerLine(block.lines);
    const bool in_language =
        std::ranges::find(language.tags, block.fence.tag) != language.tags.end();
    const bool other_language =
        !in_language &&
        IsOneOf(block.fence.tag, {"bash", "sh", "shell", "console", "text", "txt", "plaintext",
                                  "output", "diff", "patch", "json", "yaml"});
    const bool plausible = has_markers || in_language || block.fence.tag.empty() ||
                           (language.syntax == Syntax::kUnknown && !other_language);
    if (!plausible || std::ranges::all_of(block.lines, IsBlank)) continue;
    const bool related = std::ranges::any_of(
        block.lines, [&](string_view line) { return !IsBlank(line) && known.contains(line); });
    const std::tuple rank = {has_markers, has_markers || in_language, block.lines != parent_lines,
                             related, has_markers || related ? 0 : block.lines.size()};
    if (chosen != nullptr && rank < best) continue;
    chosen = &block;
    best = rank;
  }
  return chosen;
}

// The lines that are not blank, without trailing spaces. Marker lines are left out.
BareText Substance(string_view text) {
  BareText lines;
  for (const string_view line : Lines(text)) {
    if (!IsBlank(line) && MarkerOf(line) == Marker::kNone)
      lines.push_back(absl::StripTrailingAsciiWhitespace(line));
  }
  return lines;
}

// Models often stop where the last marked block ends, or leave out its closing marker alone.
std::string WithEndMarker(string_view parent, std::string program) {
  const auto parts = SplitAtMarkers(parent);
  if (!HasMarkers(parent) || !parts.ok() || SplitAtMarkers(program).ok()) return program;
  const string_view tail = parts->fixed.back();
  const std::string marker = absl::StrCat(WithoutEnding(Lines(tail)[0]), EndingOf(parent));
  if (!SplitAtMarkers(program + marker).ok()) return program;
  const BareText fixed = Substance(tail);
  const BareText written = Substance(program);
  const bool repeats_tail = !fixed.empty() && written.size() > fixed.size() &&
                            std::equal(fixed.rbegin(), fixed.rend(), written.rbegin());
  if (repeats_tail) program.resize(written[written.size() - fixed.size()].data() - program.data());
  return program + marker;
}

// Puts the program's blocks between the parent's fixed parts, wherever it repeats those or leaves
// them out. A fixed part that it changes is kept as written, for the marker check to find.
std::string Splice(string_view parent, const std::string& program) {
  const auto before = SplitAtMarkers(parent);
  const auto after = SplitAtMarkers(program);
  if (!HasMarkers(parent) || !HasMarkers(program) || !before.ok() || !after.ok() ||
      before->blocks.size() != after->blocks.size()) {
    return program == absl::StrCat(parent, EndingOf(parent)) ? std::string(parent) : program;
  }
  std::string spliced;
  for (size_t i = 0; i < before->fixed.size(); ++i) {
    const BareText written = Substance(after->fixed[i]);
    const bool same = written.empty() || written == Substance(before->fixed[i]);
    absl::StrAppend(&spliced, same ? before->fixed[i] : after->fixed[i],
                    i < after->blocks.size() ? after->blocks[i] : "");
  }
  return spliced;
}

v1::Proposal Rewrite(const v1::Brief& brief, string_view parent, const BareText& lines) {
  v1::Proposal proposal;
  const std::string program =
      absl::StrCat(absl::StrJoin(lines, EndingOf(parent)), EndingOf(parent));
  proposal.set_content(Splice(parent, WithEndMarker(parent, program)));
  proposal.set_technique(WholeTechnique(brief));
  return proposal;
}

// Some models write no Markdown. Their reply is taken only where it cannot be mere talk.
bool IsBareCandidate(const v1::Brief& brief, string_view parent, const BareText& lines) {
  if (lines.empty()) return false;
  if (HasMarkers(parent))
    return HasMarkerLine(lines) && SplitAtMarkers(absl::StrJoin(lines, "\n")).ok() &&
           CheckMarkers(parent, Rewrite(brief, parent, lines).content()).ok();
  if (brief.kind() == v1::CANDIDATE_KIND_JSON) return IsOneOf(lines[0].substr(0, 1), {"{", "["});
  return brief.kind() == v1::CANDIDATE_KIND_TEXT;
}

v1::Proposal ReadAnswer(const v1::Brief& brief, string_view parent, BareText lines,
                        bool may_be_bare) {
  const EditBlocks edits = FindEditBlocks(lines, parent);
  if (!edits.defect.empty())
    return Failed(v1::FAILURE_KIND_NO_EDIT, "SEARCH/REPLACE " + edits.defect);
  if (!edits.blocks.empty()) {
    v1::Proposal proposal = ApplyEditBlocks(parent, edits.blocks);
    proposal.set_technique("edit");
    return proposal;
  }
  std::vector<FencedBlock> blocks = FenceReader(lines).All(brief.suffix());
  // A marked text has fixed parts, so one that was cut short is found by the check of its markers.
  const bool marked_whole = std::ranges::any_of(blocks, [&](const FencedBlock& block) {
    return HasMarkerLine(block.lines) && SplitAtMarkers(absl::StrJoin(block.lines, "\n")).ok();
  });
  if ((brief.kind() == v1::CANDIDATE_KIND_TEXT || IsProse(brief.suffix())) &&
      !(marked_whole && HasMarkers(parent))) {
    auto wrappings = WrappingsOfText(lines, std::move(blocks), parent, brief.suffix(), IsLabel);
    if (!wrappings) return Failed(v1::FAILURE_KIND_NO_EDIT, kUnclearFences);
    blocks = *std::move(wrappings);
  }
  if (const FencedBlock* program = ChooseProgram(brief, parent, blocks)) {
    return program->closed
               ? Rewrite(brief, parent, program->lines)
               : Failed(v1::FAILURE_KIND_TRUNCATED, "the reply ends inside its fenced block");
  }
  lines.erase(lines.begin(), std::ranges::find_if_not(lines, [](string_view line) {
                return IsBlank(line) || IsLabel(line);
              }));
  while (!lines.empty() && IsBlank(lines.back())) lines.pop_back();
  if (may_be_bare && IsBareCandidate(brief, parent, lines)) return Rewrite(brief, parent, lines);
  return Failed(v1::FAILURE_KIND_NO_EDIT,
                lines.empty() ? "the reply is empty"
                              : "the reply holds no SEARCH/REPLACE block and no fenced program");
}

v1::Proposal ReadWholeReply(const v1::Brief& brief, string_view reply, bool may_be_bare) {
  const auto answer = WithoutReasoning(BareLines(reply));
  if (!answer) return Failed(v1::FAILURE_KIND_TRUNCATED, "the reply ends inside its reasoning");
  v1::Proposal proposal =
      ReadAnswer(brief, brief.parents().empty() ? string_view() : brief.parents(0).content(),
                 *answer, may_be_bare);
  proposal.MergeFrom(LabelsIn(*answer));
  return proposal;
}

}  // namespace

v1::Proposal ReadReply(const v1::Brief& brief, string_view reply) {
  return ReadWholeReply(brief, reply, true);
}

v1::Proposal ReadMarkedUpReply(const v1::Brief& brief, string_view reply) {
  return ReadWholeReply(brief, reply, false);
}

v1::Proposal ReadLabels(string_view reply) { return LabelsIn(BareLines(reply)); }

const char* WholeTechnique(const v1::Brief& brief) {
  return brief.parents().empty() || brief.operator_() == v1::OPERATOR_DRAFT ? "draft" : "rewrite";
}

std::optional<std::string> FinalWords(string_view reply) {
  const auto answer = WithoutReasoning(BareLines(reply));
  return answer ? std::optional(absl::StrJoin(*answer, "\n")) : std::nullopt;
}

}  // namespace coppice

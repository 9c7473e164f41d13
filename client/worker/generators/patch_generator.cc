#include <algorithm>
#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/failure.h"
#include "base/source/language.h"
#include "base/source/markers.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/worker/agent/agent.h"
#include "client/worker/generators/agent_command.h"
#include "client/worker/generators/file_edits.h"
#include "client/worker/generators/generators.h"
#include "client/worker/generators/prompt.h"
#include "client/worker/generators/reply.h"

namespace coppice {
namespace {

using Report = v1::ReportResultRequest;

// The text files that may change; of those only the ones with markers, if any has.
absl::StatusOr<std::vector<v1::Document>> EditableFiles(const WorkingCopy& copy) {
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, copy.Paths());
  std::vector<v1::Document> marked;
  std::vector<v1::Document> all;
  for (const std::string& path : paths) {
    const MaybeFile file = copy.Protects(path)
                               ? MaybeFile()
                               : ReadWithin(copy.cell().work(), path).value_or(MaybeFile());
    if (!file || !IsUtf8(file->content) || absl::StrContains(file->content, '\0')) continue;
    all.emplace_back().set_path(path);
    all.back().set_content(file->content);
    if (HasMarkers(file->content)) marked.push_back(all.back());
  }
  return marked.empty() ? all : marked;
}

absl::Status RewriteFile(const WorkingCopy& copy, const std::string& path,
                         const std::string& content) {
  ASSIGN_OR_RETURN(const MaybeFile before, ReadWithin(copy.cell().work(), path));
  return WriteWithin(copy.cell().work(), path, FileState{content, before && before->executable});
}

// Adds the copy's changes to the labels and the transcript that the report has.
absl::StatusOr<Report> WithChanges(const WorkingCopy& copy, Report report) {
  if (report.has_fault() || report.proposal().has_failure()) return report;
  const auto changes = copy.Propose();
  if (changes.ok()) report.mutable_proposal()->MergeFrom(*changes);
  if (!changes.ok())
    *report.mutable_fault() =
        MakeFault(v1::FAULT_KIND_TRANSIENT, ToUtf8(changes.status().message()));
  return report;
}

bool ChangedNothing(const v1::Proposal& proposal, const std::string& start) {
  return proposal.content().empty() || proposal.content() == start;
}

absl::StatusOr<Report> ByCommand(const v1::Brief& brief, const Workplace& place,
                                 const WorkingCopy& copy, const std::string& start) {
  RETURN_IF_ERROR(copy.Commit());
  v1::Transcript transcript = WritePrompt(brief, AnswerForm::kWorkingCopy);
  ASSIGN_OR_RETURN(const AgentRun run, RunAgentCommand(brief, transcript, copy.cell(), {}, place));
  transcript.set_reply(run.output.words + run.outcome.err);
  Report report;
  *(*report.mutable_proposal() = ReadLabels(run.output.words)).mutable_transcript() =
      std::move(transcript);
  ASSIGN_OR_RETURN(report, WithChanges(copy, std::move(report)));
  const bool idle = report.has_proposal() && ChangedNothing(report.proposal(), start);
  report.MergeFrom(run.Report(!idle));
  if (idle && run.output.limit) *report.mutable_fault() = run.AsFault(brief.generator());
  if (run.Succeeded() || !report.has_proposal()) return report;
  // It counts as an attempt, which may have been paid for, and which leaves the other agents their
  // turns.
  v1::Proposal& proposal = *report.mutable_proposal();
  if (idle)
    *proposal.mutable_failure() =
        MakeFailure(v1::FAILURE_KIND_AGENT_FAILED, run.AsFault(brief.generator()).message());
  if (!proposal.has_failure()) proposal.set_cut_off(run.DescribeEnd(brief.generator()));
  return report;
}

absl::StatusOr<Report> ByAgent(const v1::Brief& brief, const Workplace& place, WorkingCopy& copy,
                               const std::string& start) {
  const v1::Generator& generator = brief.generator();
  ASSIGN_OR_RETURN(const Sandbox* sandbox, place.sandbox());
  RETURN_IF_ERROR(copy.Commit());
  v1::Transcript transcript = WritePrompt(brief, AnswerForm::kWorkingCopy);
  Dialogue dialogue(generator.model(), place.calls(), TimeoutOf(generator));
  ASSIGN_OR_RETURN(
      const ChatAnswer answer,
      WorkWithTools(dialogue, Toolbox(copy, *sandbox, true, place.stop),
                    MessagesOf(brief, transcript), generator.agent().steps(), transcript));
  Report report;
  *report.mutable_usage() = dialogue.spent();
  report.set_maybe_billed(answer.maybe_billed);
  transcript.set_reply(answer.fault ? "It ended early: " + answer.fault->message() : answer.text);
  *(*report.mutable_proposal() = ReadLabels(answer.text)).mutable_transcript() =
      std::move(transcript);
  ASSIGN_OR_RETURN(report, WithChanges(copy, std::move(report)));
  const std::optional<v1::Failure> unfinished = Unfinished(answer);
  if (!report.has_proposal() || (!answer.fault && !unfinished)) return report;
  // What it did before it was cut off was paid for.
  report.mutable_proposal()->set_cut_off(answer.fault ? answer.fault->message()
                                                      : unfinished->message());
  if (!ChangedNothing(report.proposal(), start)) return report;
  if (answer.fault) {
    *report.mutable_fault() = *answer.fault;
  } else {
    *report.mutable_proposal()->mutable_failure() = *unfinished;
  }
  return report;
}

absl::StatusOr<Report> ByOneCall(const v1::Brief& brief, const Workplace& place,
                                 const WorkingCopy& copy) {
  ASSIGN_OR_RETURN(const std::vector<v1::Document> shown, EditableFiles(copy));
  std::map<std::string, std::string> files;
  int64_t bytes = 0;
  for (const v1::Document& file : shown)
    bytes += std::ssize(files[file.path()] = file.content()) + std::ssize(file.path());
  if (bytes > kMaxFilesShownBytes)
    return absl::FailedPreconditionError(absl::StrCat(
        "the files that may change have ", FormatSize(bytes), ", and one call is shown at most ",
        FormatSize(kMaxFilesShownBytes),
        ": name fewer under `repository.editable`, or give the generator `agent: true`"));
  const auto before = files;
  ASSIGN_OR_RETURN(
      Report report,
      AskOnce(brief, WritePrompt(brief, AnswerForm::kEditsOfFiles, "", shown), place.calls(),
              [&](absl::string_view reply) { return EditFiles(reply, files); }));
  for (const auto& [path, content] : files) {
    if (!report.has_proposal() || report.proposal().has_failure() ||
        (before.contains(path) && before.at(path) == content))
      continue;
    if (const absl::Status written = RewriteFile(copy, path, content); !written.ok())
      *report.mutable_proposal()->mutable_failure() =
          MakeFailure(v1::FAILURE_KIND_BAD_PATCH, written.message());
  }
  return WithChanges(copy, std::move(report));
}

// Of one file, drawn from those that have something to change.
absl::StatusOr<Report> ByMutation(const v1::Brief& brief, const Workplace& place,
                                  const WorkingCopy& copy) {
  ASSIGN_OR_RETURN(std::vector<v1::Document> files, EditableFiles(copy));
  std::ranges::shuffle(files, std::mt19937_64(place.seed));
  v1::Brief one;
  one.set_operator_(brief.operator_());
  one.add_parents();
  Report report = GenerateByMutation(one, place.seed);
  for (const v1::Document& file : files) {
    one.set_suffix(fs::path(file.path()).extension());
    if (LanguageOf(one.suffix()).syntax == Syntax::kUnknown && !HasMarkers(file.content()))
      continue;
    one.mutable_parents(0)->set_content(file.content());
    if (report = GenerateByMutation(one, place.seed); report.has_fault()) continue;
    RETURN_IF_ERROR(RewriteFile(copy, file.path(), report.proposal().content()));
    ASSIGN_OR_RETURN(*report.mutable_proposal(), copy.Propose());
    report.mutable_proposal()->set_technique("mutate");
    break;
  }
  return report;
}

}  // namespace

absl::StatusOr<Report> GeneratePatch(const v1::Brief& brief, const Workplace& place) {
  ASSIGN_OR_RETURN(WorkingCopy copy,
                   WorkingCopy::Create(place.scratch, place.bundle, brief.workshop()));
  const std::string start = brief.parents().empty() || brief.operator_() == v1::OPERATOR_DRAFT
                                ? ""
                                : brief.parents(0).content();
  // After a rescoring on other files, a parent that is to be repaired may no longer apply.
  if (const absl::Status applied = copy.Switch(start); !absl::IsInvalidArgument(applied))
    RETURN_IF_ERROR(applied);
  const v1::Generator& generator = brief.generator();
  if (generator.has_command()) return ByCommand(brief, place, copy, start);
  if (generator.has_mutate()) return ByMutation(brief, place, copy);
  return generator.has_agent() ? ByAgent(brief, place, copy, start) : ByOneCall(brief, place, copy);
}

}  // namespace coppice

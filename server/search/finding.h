#pragma once

#include <string>

#include "server/search/dossier.h"

namespace coppice {

// A verdict with its logs and artifacts taken out and packed.
struct Finding {
  v1::Verdict verdict;
  storage::Packed logs;
  std::vector<storage::PackedArtifact> artifacts;
  // For a repair: the candidate's diff, in short.
  std::string change;

  // Fills in who found it, and when.
  void Sign(const stored::Lease& lease, absl::Time now);
  // As the result of that task.
  void Store(const Dossier& dossier, const stored::Task& task);
};

// What a judge or a person found of the task's candidate before a rescoring, if the stage is still
// as it was then.
std::optional<Finding> EarlierFinding(const Dossier& dossier, const stored::Task& task);
// Whose artifacts the task reads and writes: its candidate's, or a rerun's own.
int64_t ArtifactOwner(const stored::Task& task);

// A judge's answer, to a comparison or with advice.
struct Judgement {
  // Only the answer's fields are set, until `Sign`.
  v1::Trial trial;
  storage::Packed transcript;

  void Sign(const stored::Task& task, const std::string& who, absl::Time now);
};

// For a finalist, a partial result is a failure.
void RequireFinished(v1::Verdict& verdict);
// For a doubtful stage, keeps track of whether anything passes it.
void NoteResult(Dossier& dossier, const v1::Stage& stage, bool passed);

}  // namespace coppice

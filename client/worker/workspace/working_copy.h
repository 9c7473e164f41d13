#pragma once

#include <set>

#include "base/patch/apply.h"
#include "client/worker/sandbox/cell.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

// INVALID_ARGUMENT when it is no diff, or does not apply.
absl::Status ApplyTo(Cell& cell, const std::string& patch);

// A private copy of a problem's files, for an agent to change. The bundle and the workshop outlive
// it.
class WorkingCopy {
 public:
  static absl::StatusOr<WorkingCopy> Create(const fs::path& scratch, const LocalBundle& bundle,
                                            const v1::Workshop& workshop);

  // Puts back the files that the last patch touched, and applies this one.
  absl::Status Switch(const std::string& patch);
  // Makes it a git repository with one commit, as coding agents expect.
  absl::Status Commit() const;
  // Why a patch may not change that path.
  std::optional<std::string> Protects(const std::string& path) const;

  // Its difference from the bundle, less what may not change or is no text, which is named under
  // `left_out`. Has a failure if that leaves nothing new.
  absl::StatusOr<v1::Proposal> Propose() const;

  const Cell& cell() const { return cell_; }
  const v1::Workshop& workshop() const { return *workshop_; }
  // What the bundle has there.
  absl::StatusOr<MaybeFile> Original(const std::string& path) const;
  // Sorted: those of the bundle and of the patch, and new ones that are no leftovers.
  absl::StatusOr<std::vector<std::string>> Paths() const;

 private:
  WorkingCopy(Cell cell, const LocalBundle& bundle, const v1::Workshop& workshop);

  // Empty when it is as it was, or is left out for the reason that this then sets.
  absl::StatusOr<std::string> DiffOf(const std::string& path, std::string& reason) const;

  Cell cell_;
  std::map<std::string, const LocalFile*> originals_;
  const v1::Workshop* workshop_;
  std::set<std::string> patched_;
};

}  // namespace coppice

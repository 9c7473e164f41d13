#pragma once

#include <string>

#include "absl/time/time.h"
#include "server/memory/memory.h"
#include "server/search/roster.h"
#include "storage/journal.h"

namespace coppice {

// All that the core knows of the world outside it.
struct World {
  storage::Journal& journal;
  Roster roster;
  absl::Time now;
};

// One problem's stored state, which the parts of its search share.
struct Dossier {
  World& world;
  stored::Progress progress;
  v1::Problem problem;
  // `progress` is ahead of the journal.
  bool dirty = false;

  int64_t id() const { return progress.problem_id(); }
  storage::Journal& journal() const { return world.journal; }
  v1::Candidate candidate(int64_t candidate_id) const {
    return journal().GetCandidate(id(), candidate_id);
  }
  Memory memory() const { return {journal(), id(), problem}; }
  const v1::Summary& summary() const { return progress.summary(); }
  v1::Summary& mutable_summary() {
    dirty = true;
    return *progress.mutable_summary();
  }

  // Adds the problem's name and the time, and stores the event with the change that it tells of.
  void Emit(v1::Event event);
  // Its `settled` is left at 0.
  storage::Standing PlaceOf(const v1::Candidate& candidate) const;
  int64_t NewTrialId() {
    progress.set_last_trial_id(progress.last_trial_id() + 1);
    return progress.last_trial_id();
  }
  stored::StageProgress& ProgressOf(const v1::Stage& stage) {
    dirty = true;
    return (*progress.mutable_stages())[stage.name()];
  }
};

}  // namespace coppice

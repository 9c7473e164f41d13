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
  Memory memory() const { return {journal(), id(), problem}; }
  const v1::Summary& summary() const { return progress.summary(); }
  v1::Summary& mutable_summary() {
    dirty = true;
    return *progress.mutable_summary();
  }

  // Adds the problem's name and the time, and stores the event with the change that it tells of.
  void Emit(v1::Event event);
  // Null once a revision has removed it.
  const v1::Generator* FindGenerator(const std::string& name) const;
};

}  // namespace coppice

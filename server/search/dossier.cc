#include "server/search/dossier.h"

#include "base/problem/objective.h"
#include "base/times.h"

namespace coppice {

void Dossier::Emit(v1::Event event) {
  event.set_problem(problem.name());
  *event.mutable_create_time() = ToProto(world.now);
  journal().AddEvent(id(), event);
  dirty = true;
}

storage::Standing Dossier::PlaceOf(const v1::Candidate& candidate) const {
  if (!candidate.has_score()) return {};
  const Fitness fitness = FitnessOf(problem.objective(), candidate);
  return {.fitness = fitness.score, .tie_break = fitness.tie_break};
}

}  // namespace coppice

#include "server/search/dossier.h"

#include "base/times.h"

namespace coppice {

void Dossier::Emit(v1::Event event) {
  event.set_problem(problem.name());
  *event.mutable_time() = ToProto(world.now);
  journal().AddEvent(id(), event);
  dirty = true;
}

const v1::Generator* Dossier::FindGenerator(const std::string& name) const {
  for (const v1::Generator& generator : problem.generators()) {
    if (generator.name() == name) return &generator;
  }
  return nullptr;
}

}  // namespace coppice

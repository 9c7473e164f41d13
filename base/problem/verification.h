#pragma once

#include <vector>

#include "coppice/v1/task.pb.h"

namespace coppice {

// All that a verifier or a judge of that stage is told, but for the candidate itself.
v1::Verification VerificationFor(const v1::Problem& problem, int stage,
                                 const std::vector<v1::Document>& context,
                                 std::vector<v1::Artifact> artifacts);

// An agent's commands get the limits and paths of the first stage that runs one. They get no
// network, GPU or variable of the worker's, since all that they print goes to a model.
v1::Workshop WorkshopFor(const v1::Problem& problem);

}  // namespace coppice

#pragma once

#include "server/search/finding.h"

// A rerun is the scoring stage alone, unless a candidate's stages hand artifacts on, or go by their
// exit codes. Then it starts from the first, though it asks no judge or person on the way.
namespace coppice {

stored::Task FirstOfRerun(const Dossier& dossier, int64_t candidate_id);
// Stores the finding, and returns the rerun's next task. With none, it sets the result of `trial`.
std::optional<stored::Task> NextOfRerun(const Dossier& dossier, const stored::Task& task,
                                        Finding& finding, v1::Trial& trial);

}  // namespace coppice

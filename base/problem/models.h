#pragma once

#include <string>

#include "coppice/v1/problem.pb.h"

// What follows from a model's settings.
namespace coppice {

// Moves a name's `provider:` to its field, and gives the Messages API its token limit.
void FillModelDefaults(v1::Model& model);
v1::ModelApi ApiOf(const v1::Model& model);

// USD per million tokens, with their defaults.
double CacheReadPrice(const v1::Model& model);
double CacheWritePrice(const v1::Model& model);

// Puts its command in the place of a recipe that is known.
void ExpandRecipe(v1::CandidateKind kind, v1::Generator& generator);

}  // namespace coppice

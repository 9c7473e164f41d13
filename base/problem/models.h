#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "coppice/v1/problem.pb.h"

// What follows from a model's settings.
namespace coppice {

// Moves a name's `provider:` to its field.
void FillModelDefaults(v1::Model& model);

// Whether it is called through Anthropic's Messages API. Which of OpenAI's two APIs the others get
// may depend on the worker's endpoint.
bool SpeaksMessages(const v1::Model& model);

// The limit that the problem sets, or 0.
int64_t OwnOutputLimit(const v1::Model& model);
// The most tokens that a call may be allowed to write: the problem's limit, or the model's own. 0
// if neither is known and its API needs none. No limit is then sent, since a server may refuse any.
int64_t OutputLimit(const v1::Model& model);

// All that the problem's generators, judges and embedder call, as far as it names them.
std::vector<v1::Model> ModelsOf(const v1::Problem& problem);
// Of those, each once.
std::vector<v1::Price> PricesOf(const v1::Problem& problem, absl::Time time);

}  // namespace coppice

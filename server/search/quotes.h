#pragma once

#include <optional>

#include "server/search/dossier.h"

// What to hold against the budget for one task. With no budget of tokens or money, and for work
// that calls no model, it is nothing at all.
namespace coppice {

struct Quote {
  // With less than this left, the task is not worth starting.
  v1::Usage least;
  // The most that it may spend. A worker keeps to any allowance from `least` up to this, by
  // limiting what the model writes. Unset when nothing bounds the task.
  std::optional<v1::Usage> most = v1::Usage();

  bool IsFree() const { return most && most->ByteSizeLong() == 0; }
};

Quote QuoteFor(const Dossier& dossier, const v1::Generator& generator);
Quote QuoteFor(const Dossier& dossier, const v1::Stage& stage);
Quote QuoteForAdvice(const Dossier& dossier);
// Of any kind.
Quote QuoteFor(const Dossier& dossier, const stored::Task& task);
// What a task is taken to cost that nothing bounds, and of whose kind none has ended yet.
v1::Usage GuessForUnknown(const Dossier& dossier);
// Of the stage's judgements so far.
v1::Usage DearestOf(const Dossier& dossier, const v1::Stage& stage);
// The part of a generator's quote that pays for the candidate's embedding.
v1::Usage QuoteForEmbedding(const Dossier& dossier);
// The key of a judge's task in `Progress.dearest_judgements`.
std::string SortOf(const stored::Task& task);

}  // namespace coppice

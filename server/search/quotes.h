#pragma once

#include <optional>

#include "server/search/dossier.h"

// The most that one call is expected to take: see `Ledger::Quote`. With no budget of tokens or
// money, and for work that calls no model, it is nothing at all.
namespace coppice {

std::optional<v1::Usage> QuoteFor(const Dossier& dossier, const v1::Generator& generator);
std::optional<v1::Usage> QuoteFor(const Dossier& dossier, const v1::Stage& stage);
std::optional<v1::Usage> QuoteForAdvice(const Dossier& dossier);
// Of any kind.
std::optional<v1::Usage> QuoteFor(const Dossier& dossier, const stored::Task& task);
// The key of a judge's task in `Progress.dearest_judgements`.
std::string SortOf(const stored::Task& task);

// In tokens and in money, each by itself.
void RaiseTo(v1::Usage& most, const v1::Usage& usage);

}  // namespace coppice

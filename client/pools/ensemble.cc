#include "client/pools/ensemble.h"

#include <numeric>
#include <random>
#include <set>

#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/units.h"
#include "base/usage.h"

namespace coppice {
namespace {

absl::Status AddDraw(const LabelledPool& labelled, const std::vector<size_t>& members,
                     double weight, const v1::SelectionSettings& settings, PoolJudge judge,
                     EnsembleRates& rates) {
  ASSIGN_OR_RETURN(
      const size_t winner,
      SelectFrom(labelled.pool, members, settings, [&](const Pool& pool, Question& question) {
        absl::Status judged = judge(pool, question);
        rates.judgements += weight;
        rates.tokens += weight * static_cast<double>(Tokens(question.trial.usage()));
        rates.cost_usd += weight * question.trial.usage().cost_usd();
        return judged;
      }));
  const int64_t right =
      std::ranges::count_if(members, [&](size_t i) { return labelled.resolves[i]; });
  std::set<int> classes;
  for (const size_t i : members) classes.insert(labelled.pool.members[i].class_id);
  rates.oracle += right > 0 ? weight : 0;
  rates.adversary += right == std::ssize(members) ? weight : 0;
  rates.random += weight * static_cast<double>(right) / static_cast<double>(members.size());
  rates.selected += labelled.resolves[winner] ? weight : 0;
  rates.classes += weight * static_cast<double>(classes.size());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<EnsembleRates> MeasureEnsemble(const std::vector<LabelledPool>& pools, size_t size,
                                              int draws, const v1::SelectionSettings& settings,
                                              PoolJudge judge) {
  const int64_t labelled =
      std::ranges::count_if(pools, [](const LabelledPool& each) { return !each.resolves.empty(); });
  EnsembleRates rates = {size};
  std::mt19937_64 random(size);
  for (const LabelledPool& pool : pools) {
    std::vector<size_t> all(pool.resolves.size());
    std::iota(all.begin(), all.end(), 0);
    const int count = all.empty() ? 0 : all.size() > size ? draws : 1;
    for (int draw = 0; draw < count; ++draw) {
      std::vector<size_t> members;
      std::ranges::sample(all, std::back_inserter(members), static_cast<int64_t>(size), random);
      RETURN_IF_ERROR(AddDraw(pool, members, 1 / static_cast<double>(count * labelled), settings,
                              judge, rates));
    }
  }
  return rates;
}

std::string EnsembleTable(const std::vector<EnsembleRates>& rates) {
  std::string table =
      "PATCHES  CLASSES  ORACLE  ADVERSARY  RANDOM  SELECTED  JUDGEMENTS   TOKENS  COST\n";
  for (const EnsembleRates& row : rates)
    absl::StrAppendFormat(
        &table, "%7d  %7.1f  %5.1f%%  %8.1f%%  %5.1f%%  %7.1f%%  %10.1f  %7.0f  %s\n", row.size,
        row.classes, 100 * row.oracle, 100 * row.adversary, 100 * row.random, 100 * row.selected,
        row.judgements, row.tokens, FormatMoney(row.cost_usd));
  return table;
}

Json ToJson(const EnsembleRates& rates) {
  return {
      {"patches", rates.size},          {"classes", rates.classes}, {"oracle", rates.oracle},
      {"adversary", rates.adversary},   {"random", rates.random},   {"selected", rates.selected},
      {"judgements", rates.judgements}, {"tokens", rates.tokens},   {"cost_usd", rates.cost_usd}};
}

}  // namespace coppice

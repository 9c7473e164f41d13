#include "server/search/ledger.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "base/problem/cascade.h"
#include "base/units.h"
#include "base/usage.h"
#include "server/search/quotes.h"
#include "server/search/tasks.h"

namespace coppice {
namespace {

// Sums of prices carry rounding errors far below this.
constexpr double kMoneyTolerance = 1e-9;

}  // namespace

std::optional<v1::Usage> Ledger::Quote(const stored::Task& task) const {
  return QuoteFor(dossier_, task);
}

bool Ledger::CanStart(const v1::Generator& generator, int64_t under_way) const {
  return IsFree(generator) ||
         Covers(WithReviews(QuoteFor(dossier_, generator), under_way + 1), share());
}

bool Ledger::CanStart(const stored::Task& task) const {
  return JudgingModel(dossier_.problem, task) == nullptr || Covers(Quote(task), 0);
}

bool Ledger::CanAdvise(int64_t under_way) const {
  return Covers(WithReviews(QuoteForAdvice(dossier_), under_way + 1), share());
}

std::optional<std::string> Ledger::Shortfall(const v1::Generator& generator) const {
  return IsFree(generator) ? std::nullopt
                           : Exceeded({}, WithReviews(QuoteFor(dossier_, generator), 1), share());
}

std::optional<std::string> Ledger::Shortfall(const v1::Stage& stage) const {
  return ModelOf(stage) != nullptr ? Exceeded({}, QuoteFor(dossier_, stage), 0) : std::nullopt;
}

std::optional<std::string> Ledger::Shortfall(const stored::Task& task) const {
  return JudgingModel(dossier_.problem, task) != nullptr ? Exceeded({}, Quote(task), 0)
                                                         : std::nullopt;
}

v1::Budget Ledger::Allowance(const stored::Task& task) const {
  return Left(reserved_, IsGeneration(task) ? share() : 0);
}

double Ledger::CallsLeft() const {
  const v1::Budget& budget = dossier_.problem.budget();
  const v1::Usage& spent = dossier_.summary().spent();
  const auto calls = static_cast<double>(dossier_.summary().counts().generated());
  double left = budget.has_candidates() ? static_cast<double>(budget.candidates()) - calls
                                        : std::numeric_limits<double>::infinity();
  if (budget.has_tokens() && Tokens(spent) > 0 && calls > 0)
    left = std::min(left, calls * static_cast<double>(budget.tokens() - Tokens(spent)) /
                              static_cast<double>(Tokens(spent)));
  if (budget.has_cost_usd() && spent.cost_usd() > 0 && calls > 0)
    left = std::min(left, calls * (budget.cost_usd() - spent.cost_usd()) / spent.cost_usd());
  return left;
}

bool Ledger::IsFree(const v1::Generator& generator) const {
  return (generator.has_manual() ||
          (generator.has_mutate() && !dossier_.problem.search().proximity().has_embeddings())) &&
         std::ranges::none_of(dossier_.problem.stages(), ModelOf);
}

std::optional<v1::Usage> Ledger::WithReviews(std::optional<v1::Usage> quote,
                                             int64_t candidates) const {
  for (const v1::Stage& stage : dossier_.problem.stages()) {
    if (!quote || ModelOf(stage) == nullptr) continue;
    // On a ladder, one that keeps winning has twice the matches, and each has two judgements.
    const int calls =
        stage.has_rubric() ? stage.rubric().reviews() : 4 * stage.tournament().matches();
    AddUsage(*quote, QuoteFor(dossier_, stage).value_or(v1::Usage()),
             calls * (stage.holdout()     ? 1
                      : stage.has_round() ? stage.round().top()
                                          : candidates));
  }
  return quote;
}

bool Ledger::Covers(const std::optional<v1::Usage>& call, double share) const {
  return unpriced_calls_ == 0 && !Exceeded(reserved_, call, share);
}

v1::Budget Ledger::Left(const v1::Usage& in_flight, double share) const {
  const v1::Budget& budget = dossier_.problem.budget();
  v1::Usage total = dossier_.summary().spent();
  AddUsage(total, dossier_.summary().unaccounted());
  AddUsage(total, in_flight);
  v1::Budget left;
  if (budget.has_tokens())
    left.set_tokens(budget.tokens() -
                    static_cast<int64_t>(share * static_cast<double>(budget.tokens())) -
                    Tokens(total));
  if (budget.has_cost_usd()) left.set_cost_usd((1 - share) * budget.cost_usd() - total.cost_usd());
  return left;
}

std::optional<std::string> Ledger::Exceeded(const v1::Usage& in_flight,
                                            const std::optional<v1::Usage>& call,
                                            double share) const {
  const v1::Budget& budget = dossier_.problem.budget();
  const v1::Budget left = Left(in_flight, share);
  const v1::Usage price = call.value_or(v1::Usage());
  const char* aside = share > 0 ? " besides the selection's share" : "";
  // A call of unknown price needs something to be left.
  if (left.has_tokens() && left.tokens() < (call ? Tokens(price) : 1)) {
    return absl::StrCat(std::max<int64_t>(left.tokens(), 0), " of ", budget.tokens(),
                        " tokens are left", aside,
                        call ? absl::StrCat(", and a call may take ", Tokens(price)) : "");
  }
  if (left.has_cost_usd() &&
      left.cost_usd() < (call ? price.cost_usd() - kMoneyTolerance : kMoneyTolerance)) {
    return absl::StrCat(FormatMoney(std::max(left.cost_usd(), 0.0)), " of ",
                        FormatMoney(budget.cost_usd()), " is left", aside,
                        call ? ", and a call may cost " + FormatMoney(price.cost_usd()) : "");
  }
  return std::nullopt;
}

void Ledger::Reserve(const stored::Lease& lease) {
  AddUsage(reserved_, lease.reserved());
  if (lease.unpriced()) ++unpriced_calls_;
}

void Ledger::Unreserve(const stored::Lease& lease) {
  AddUsage(reserved_, lease.reserved(), -1);
  if (lease.unpriced()) --unpriced_calls_;
}

void Ledger::WriteOff(stored::Lease& lease) {
  if (lease.reserved().ByteSizeLong() == 0) return;
  lease.set_unaccounted(true);
  AddUsage(*dossier_.mutable_summary().mutable_unaccounted(), lease.reserved());
}

void Ledger::Charge(const stored::Lease& lease, const v1::Usage& usage, bool answered) {
  v1::Summary& summary = dossier_.mutable_summary();
  if (lease.unaccounted()) AddUsage(*summary.mutable_unaccounted(), lease.reserved(), -1);
  AddUsage(*summary.mutable_spent(), usage);
  if (IsGeneration(lease.task()) && usage.ByteSizeLong() > 0)
    AddUsage(*(*summary.mutable_generators())[lease.task().expansion().generator()].mutable_spent(),
             usage);
  if (usage.ByteSizeLong() > 0) dossier_.journal().AddToLedger(lease, usage, dossier_.world.now);
  if (!answered) return;
  const stored::Task& task = lease.task();
  stored::Progress& progress = dossier_.progress;
  if (IsGeneration(task)) {
    RaiseTo(*(*progress.mutable_generators())[task.expansion().generator()].mutable_dearest(),
            usage);
  } else if (task.kind() == v1::TASK_KIND_ADVICE) {
    RaiseTo(*progress.mutable_advice()->mutable_dearest(), usage);
  } else if (!IsForStage(task)) {
    if (task.judge().has_model())
      RaiseTo((*progress.mutable_dearest_judgements())[SortOf(task)], usage);
  } else if (lease.revision() == progress.revision() &&
             JudgingModel(dossier_.problem, task) != nullptr) {
    RaiseTo(*(*progress.mutable_stages())[dossier_.problem.stages(task.stage()).name()]
                 .mutable_dearest(),
            usage);
  }
}

}  // namespace coppice

#include "server/search/ledger.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "base/problem/cascade.h"
#include "base/units.h"
#include "base/usage.h"
#include "server/search/tasks.h"

namespace coppice {
namespace {

bool Fits(const v1::Usage& usage, const v1::Budget& left) {
  return (!left.has_tokens() || Tokens(usage) <= left.tokens()) &&
         (!left.has_cost_usd() || usage.cost_usd() <= left.cost_usd() + kMoneyTolerance);
}

// A call of unknown price needs something to be left.
v1::Usage Needed(const Quote& quote) {
  if (quote.most || quote.least.ByteSizeLong() > 0) return quote.least;
  v1::Usage something;
  something.set_input_tokens(1);
  something.set_cost_usd(2 * kMoneyTolerance);
  return something;
}

v1::Usage CutTo(const v1::Budget& left, v1::Usage usage) {
  if (left.has_cost_usd()) usage.set_cost_usd(std::clamp(left.cost_usd(), 0.0, usage.cost_usd()));
  if (left.has_tokens()) {
    const int64_t tokens = std::max<int64_t>(left.tokens(), 0);
    usage.set_input_tokens(std::min(usage.input_tokens(), tokens));
    usage.set_output_tokens(std::min(usage.output_tokens(), tokens - usage.input_tokens()));
  }
  return usage;
}

}  // namespace

v1::Summary Published(v1::Summary summary) {
  if (Tokens(summary.unaccounted()) == 0 && summary.unaccounted().cost_usd() < kMoneyTolerance)
    return summary;
  AddUsage(*summary.mutable_spent(), summary.unaccounted());
  summary.mutable_spent()->set_estimated(true);
  return summary;
}

bool Ledger::CanStart(const v1::Generator& generator, int64_t under_way) const {
  return IsFree(generator) ||
         Covers(QuoteFor(dossier_, generator), Reviews(under_way + 1), share());
}

bool Ledger::CanStart(const stored::Task& task) const {
  return JudgingModel(dossier_.problem, task) == nullptr || Covers(QuoteFor(dossier_, task), {}, 0);
}

bool Ledger::CanAdvise(int64_t under_way) const {
  return Covers(QuoteForAdvice(dossier_), Reviews(under_way + 1), share());
}

std::optional<std::string> Ledger::Shortfall(const v1::Generator& generator) const {
  return IsFree(generator) ? std::nullopt
                           : Exceeded(QuoteFor(dossier_, generator), Reviews(1), share());
}

std::optional<std::string> Ledger::Shortfall(const v1::Stage& stage) const {
  return ModelOf(stage) != nullptr ? Exceeded(QuoteFor(dossier_, stage), {}, 0) : std::nullopt;
}

std::optional<std::string> Ledger::Shortfall(const stored::Task& task) const {
  return JudgingModel(dossier_.problem, task) != nullptr ? Exceeded(QuoteFor(dossier_, task), {}, 0)
                                                         : std::nullopt;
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

// As dear as the dearest so far, and the last needs enough to start. This only keeps room for them:
// each is held to the budget when it starts.
v1::Usage Ledger::Reviews(int64_t candidates) const {
  v1::Usage total;
  for (const v1::Stage& stage : dossier_.problem.stages()) {
    if (ModelOf(stage) == nullptr) continue;
    // On a ladder, one that keeps winning has twice the matches, and each has two judgements.
    const int calls =
        stage.has_rubric() ? stage.rubric().reviews() : 4 * stage.tournament().matches();
    const int64_t judged = stage.holdout()     ? 1
                           : stage.has_round() ? stage.round().top()
                                               : candidates;
    AddUsage(total, DearestOf(dossier_, stage), calls * judged - 1);
    AddUsage(total, QuoteFor(dossier_, stage).least);
  }
  return total;
}

// A task makes do with less than its most only when no other holds money that may come back.
bool Ledger::Covers(const Quote& quote, v1::Usage aside, double share) const {
  if (!quote.most && unbounded_ > 0) return false;
  AddUsage(aside, reserved_);
  return Fits(quote.most && reserving_ > 0 ? *quote.most : Needed(quote), Left(aside, share));
}

v1::Budget Ledger::Left(const v1::Usage& held, double share) const {
  const v1::Budget& budget = dossier_.problem.budget();
  v1::Usage total = dossier_.summary().spent();
  AddUsage(total, dossier_.summary().unaccounted());
  AddUsage(total, held);
  v1::Budget left;
  if (budget.has_tokens())
    left.set_tokens(budget.tokens() -
                    static_cast<int64_t>(share * static_cast<double>(budget.tokens())) -
                    Tokens(total));
  if (budget.has_cost_usd()) left.set_cost_usd((1 - share) * budget.cost_usd() - total.cost_usd());
  return left;
}

std::optional<std::string> Ledger::Exceeded(const Quote& quote, const v1::Usage& aside,
                                            double share) const {
  const v1::Budget& budget = dossier_.problem.budget();
  const v1::Budget left = Left({}, share);
  v1::Usage price = Needed(quote);
  AddUsage(price, aside);
  if (Fits(price, left)) return std::nullopt;
  const bool known = quote.least.ByteSizeLong() + aside.ByteSizeLong() > 0;
  const char* what =
      aside.ByteSizeLong() > 0 ? ", and a candidate with its judgements" : ", and a call";
  const std::string besides =
      absl::StrCat(share > 0 ? " besides the selection's share" : "",
                   Published(dossier_.summary()).spent().estimated() ? ", by an estimate" : "");
  if (left.has_tokens() && left.tokens() < Tokens(price))
    return absl::StrCat(std::max<int64_t>(left.tokens(), 0), " of ", budget.tokens(),
                        " tokens are left", besides,
                        known ? absl::StrCat(what, " may take ", Tokens(price)) : "");
  return absl::StrCat(FormatMoney(std::max(left.cost_usd(), 0.0)), " of ",
                      FormatMoney(budget.cost_usd()), " is left", besides,
                      known ? absl::StrCat(what, " may cost ", FormatMoney(price.cost_usd())) : "");
}

void Ledger::Provide(stored::Lease& lease) const {
  const bool generates = IsGeneration(lease.task());
  const Quote quote = QuoteFor(dossier_, lease.task());
  v1::Usage held = generates && quote.most ? Reviews(1) : v1::Usage();
  AddUsage(held, reserved_);
  v1::Budget allowance = Left(held, generates ? share() : 0);
  lease.set_unpriced(!quote.most);
  v1::Usage reserve = quote.most ? CutTo(allowance, *quote.most) : quote.least;
  if (!quote.most && reserve.ByteSizeLong() == 0)
    reserve = CutTo(allowance, GuessForUnknown(dossier_));
  if (reserve.ByteSizeLong() > 0) *lease.mutable_reserved() = reserve;
  if (quote.most && !quote.IsFree()) {
    if (generates) AddUsage(reserve, QuoteForEmbedding(dossier_), -1);
    if (allowance.has_tokens()) allowance.set_tokens(Tokens(reserve));
    if (allowance.has_cost_usd()) allowance.set_cost_usd(reserve.cost_usd());
  }
  if (generates)
    allowance.MergeFrom(
        FindGenerator(dossier_.problem, lease.task().expansion().generator())->per_call());
  if (allowance.ByteSizeLong() > 0) *lease.mutable_allowance() = allowance;
}

bool Ledger::WouldAllowMore(const stored::Lease& lease) const {
  const v1::Generator* generator =
      FindGenerator(dossier_.problem, lease.task().expansion().generator());
  if (generator == nullptr || !lease.has_reserved()) return false;
  const Quote quote = QuoteFor(dossier_, *generator);
  return quote.most && quote.most->output_tokens() > lease.reserved().output_tokens();
}

void Ledger::Reserve(const stored::Lease& lease) {
  AddUsage(reserved_, lease.reserved());
  if (lease.has_reserved()) ++reserving_;
  if (lease.unpriced()) ++unbounded_;
}

void Ledger::Unreserve(const stored::Lease& lease) {
  AddUsage(reserved_, lease.reserved(), -1);
  if (lease.has_reserved() && --reserving_ == 0) reserved_.Clear();
  if (lease.unpriced()) --unbounded_;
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

#include "server/search/ledger.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/problem/bundle.h"
#include "base/units.h"

namespace coppice {
namespace {

// Sums of prices carry rounding errors far below this.
constexpr double kMoneyTolerance = 1e-9;
// Besides the inspirations: the parent, a second one, and the change that made that.
constexpr int kParentsShown = 3;
// For an ancestor or a sibling, and for an approach.
constexpr int64_t kHistoryLineBytes = 800;
constexpr int64_t kApproachLineBytes = 140;
// The prompt's own wording, the metrics and the feedback.
constexpr int64_t kPromptOverheadBytes = 12 * kKiB;

int64_t Tokens(const v1::Usage& usage) { return usage.input_tokens() + usage.output_tokens(); }

void Add(v1::Usage& total, const v1::Usage& usage, int sign = 1) {
  total.set_input_tokens(total.input_tokens() + sign * usage.input_tokens());
  total.set_output_tokens(total.output_tokens() + sign * usage.output_tokens());
  total.set_cost_usd(std::max(0.0, total.cost_usd() + sign * usage.cost_usd()));
  total.set_estimated(total.estimated() || usage.estimated());
}

void RaiseTo(v1::Usage& most, const v1::Usage& usage) {
  if (Tokens(usage) > Tokens(most)) {
    most.set_input_tokens(usage.input_tokens());
    most.set_output_tokens(usage.output_tokens());
  }
  most.set_cost_usd(std::max(most.cost_usd(), usage.cost_usd()));
}

// No tokenizer makes more tokens than a text has bytes.
std::optional<v1::Usage> WorstCase(const Dossier& dossier, const v1::Model& model) {
  const int64_t output = std::max(model.max_tokens(), model.max_completion_tokens());
  if (output == 0) return std::nullopt;
  const v1::Problem& problem = dossier.problem;
  const v1::PromptSettings& prompt = problem.prompt();
  const v1::ApproachCounts& approaches = dossier.summary().approaches();
  int64_t input =
      std::ssize(problem.statement()) + kPromptOverheadBytes +
      static_cast<int64_t>(prompt.ByteSizeLong()) +
      (kParentsShown + prompt.inspirations()) * dossier.progress.largest_candidate_bytes() +
      (prompt.ancestors() + prompt.siblings()) * kHistoryLineBytes +
      (problem.approaches().banned_size() + approaches.succeeded() + approaches.used_up() +
       std::min<int64_t>(approaches.seen(), kOpenApproachesShown)) *
          kApproachLineBytes;
  for (const std::string& path : problem.candidate().context())
    input += FindFile(problem, path)->size_bytes() + std::ssize(path);
  v1::Usage usage;
  usage.set_input_tokens(input);
  usage.set_output_tokens(output);
  usage.set_cost_usd((static_cast<double>(input) * model.input_price() +
                      static_cast<double>(output) * model.output_price()) /
                     1e6);
  if (const v1::Proximity& proximity = problem.search().proximity(); proximity.has_embeddings()) {
    usage.set_input_tokens(input + kMaxEmbeddedBytes);
    usage.set_cost_usd(usage.cost_usd() +
                       kMaxEmbeddedBytes * proximity.embeddings().input_price() / 1e6);
  }
  return usage;
}

}  // namespace

std::optional<v1::Usage> Ledger::Quote(const v1::Generator& generator) const {
  const v1::Budget& budget = dossier_.problem.budget();
  if (IsFree(generator) || (!budget.has_tokens() && !budget.has_cost_usd())) return v1::Usage();
  std::optional<v1::Usage> quote = WorstCase(dossier_, generator.model());
  const auto known = dossier_.progress.generators().find(generator.name());
  if (known != dossier_.progress.generators().end() && known->second.has_dearest()) {
    RaiseTo(quote ? *quote : quote.emplace(), known->second.dearest());
  }
  return quote;
}

bool Ledger::CanStart(const v1::Generator& generator) const {
  return IsFree(generator) || (unpriced_calls_ == 0 && !Exceeded(reserved_, Quote(generator)));
}

std::optional<std::string> Ledger::Shortfall(const v1::Generator& generator) const {
  return IsFree(generator) ? std::nullopt : Exceeded({}, Quote(generator));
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
  return generator.has_mutate() && !dossier_.problem.search().proximity().has_embeddings();
}

std::optional<std::string> Ledger::Exceeded(const v1::Usage& in_flight,
                                            const std::optional<v1::Usage>& call) const {
  const v1::Budget& budget = dossier_.problem.budget();
  v1::Usage total = dossier_.summary().spent();
  Add(total, dossier_.summary().unaccounted());
  Add(total, in_flight);
  const v1::Usage price = call.value_or(v1::Usage());
  // A call of unknown price needs something to be left.
  const int64_t tokens_left = budget.tokens() - Tokens(total);
  if (budget.has_tokens() && tokens_left < (call ? Tokens(price) : 1)) {
    return absl::StrCat(std::max<int64_t>(tokens_left, 0), " of ", budget.tokens(),
                        " tokens are left",
                        call ? absl::StrCat(", and a call may take ", Tokens(price)) : "");
  }
  const double money_left = budget.cost_usd() - total.cost_usd();
  if (budget.has_cost_usd() &&
      money_left < (call ? price.cost_usd() - kMoneyTolerance : kMoneyTolerance)) {
    return absl::StrCat(FormatMoney(std::max(money_left, 0.0)), " of ",
                        FormatMoney(budget.cost_usd()), " is left",
                        call ? ", and a call may cost " + FormatMoney(price.cost_usd()) : "");
  }
  return std::nullopt;
}

void Ledger::Reserve(const stored::Lease& lease) {
  Add(reserved_, lease.reserved());
  if (!lease.has_reserved()) ++unpriced_calls_;
}

void Ledger::Unreserve(const stored::Lease& lease) {
  Add(reserved_, lease.reserved(), -1);
  if (!lease.has_reserved()) --unpriced_calls_;
}

void Ledger::WriteOff(stored::Lease& lease) {
  if (lease.reserved().ByteSizeLong() == 0) return;
  lease.set_unaccounted(true);
  Add(*dossier_.mutable_summary().mutable_unaccounted(), lease.reserved());
}

void Ledger::Charge(const stored::Lease& lease, const v1::Usage& usage, bool answered) {
  v1::Summary& summary = dossier_.mutable_summary();
  if (lease.unaccounted()) Add(*summary.mutable_unaccounted(), lease.reserved(), -1);
  Add(*summary.mutable_spent(), usage);
  if (lease.task().role() == v1::ROLE_GENERATE && usage.ByteSizeLong() > 0)
    Add(*(*summary.mutable_generators())[lease.task().expansion().generator()].mutable_spent(),
        usage);
  if (usage.ByteSizeLong() > 0) dossier_.journal().AddToLedger(lease, usage, dossier_.world.now);
  if (answered) {
    RaiseTo(*(*dossier_.progress.mutable_generators())[lease.task().expansion().generator()]
                 .mutable_dearest(),
            usage);
  }
}

}  // namespace coppice

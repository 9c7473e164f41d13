#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "absl/random/distributions.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/failure.h"
#include "base/source/lexer.h"
#include "base/source/markers.h"
#include "base/text.h"
#include "client/worker/generators/generators.h"

namespace coppice {
namespace {

using absl::string_view;
using Random = std::mt19937_64;

constexpr double kOperatorShare = 0.12;
constexpr int kTries = 20;

// Something that may change: a number, with its own minus sign if it has one, or an operator.
struct Site {
  string_view text;
  bool is_number = false;
  // A sign may be put before it.
  bool signable = false;
};

bool EndsValue(const Token& token) {
  if (token.kind == Token::Kind::kOperator) return IsOneOf(token.text, {")", "]", "}", "++", "--"});
  return token.kind != Token::Kind::kLayout &&
         !IsOneOf(token.text, {"return", "if", "elif", "else", "while", "and", "or", "not", "in",
                               "case", "yield", "import"});
}

// Operators that can stand in for each other.
std::vector<string_view> KinOf(string_view word) {
  for (const string_view family :
       {"+ -", "* /", "+= -=", "*= /=", "< <= > >=", "== !=", "&& ||", "and or", "min max"}) {
    std::vector<string_view> kin = absl::StrSplit(family, ' ');
    if (std::erase(kin, word) > 0) return kin;
  }
  return {};
}

const RE2& NumberPattern() {
  static const LazyRE2 kNumber = {
      R"((-?(?:\d[\d_]*(\.\d*)?|(\.\d+))([eE][-+]?\d+)?)([a-wyzA-WYZ_]\w*)?)"};
  return *kNumber;
}

bool IsSpaced(string_view part, string_view program) {
  return part.begin() > program.begin() && part.end() < program.end() && part.begin()[-1] == ' ' &&
         part.end()[0] == ' ';
}

bool FollowsValue(const std::vector<Token>& tokens, size_t i) {
  return i > 0 && EndsValue(tokens[i - 1]);
}

std::optional<Site> NumberAt(const std::vector<Token>& tokens, size_t i) {
  const string_view text = tokens[i].text;
  if (!RE2::FullMatch({text.data(), text.size()}, NumberPattern()) ||
      IsOneOf(text.substr(0, 2), {"0b", "0o"}))
    return std::nullopt;
  const string_view before = i > 0 ? tokens[i - 1].text : "";
  const bool negative =
      before == "-" && before.end() == text.begin() && !FollowsValue(tokens, i - 1);
  return Site{negative ? string_view(before.data(), text.size() + 1) : text, true,
              negative || !IsOneOf(before, {"-", "+"})};
}

std::vector<Site> FindSites(Syntax syntax, string_view program) {
  auto tokens = Lex(syntax, program);
  if (!tokens) tokens = Lex(Syntax::kUnknown, program);
  const auto parts = SplitAtMarkers(program);
  std::vector<Site> sites;
  if (!tokens || !parts.ok()) return sites;
  const auto editable = [&](string_view text) {
    return std::ranges::any_of(parts->blocks, [&](string_view block) {
      return text.begin() >= block.begin() && text.end() <= block.end();
    });
  };
  for (size_t i = 0; i < tokens->size(); ++i) {
    const Token& token = (*tokens)[i];
    if (token.kind == Token::Kind::kLayout || !editable(token.text)) continue;
    if (token.kind == Token::Kind::kNumber) {
      if (const auto site = NumberAt(*tokens, i)) sites.push_back(*site);
    } else if (syntax != Syntax::kUnknown && !KinOf(token.text).empty()) {
      // In these languages `<` may open a template and `*` make a pointer, but not between spaces.
      const bool binary =
          FollowsValue(*tokens, i) && (syntax == Syntax::kPython || IsSpaced(token.text, program));
      if (binary || IsOneOf(token.text, {"min", "max"})) sites.push_back({token.text});
    }
  }
  return sites;
}

// Steps of every size: nothing is known of the scale on which the score changes.
double Step(double value, bool signable, Random& random) {
  const double scale = value == 0 ? 1 : std::abs(value);
  const double roll = absl::Uniform(random, 0.0, 1.0);
  if (roll < 0.04) return signable ? -value : 0;
  if (roll < 0.4 && value != 0) return value * std::exp(absl::Gaussian(random, 0.0, 1.0));
  if (roll < 0.5) return value + absl::Gaussian(random, 0.0, 1.0);
  return value +
         absl::Gaussian(random, 0.0, scale * std::pow(10.0, absl::Uniform(random, -1.7, -0.2)));
}

// An integer stays an integer, and a suffix stays too.
std::string ChangeNumber(const Site& site, Random& random) {
  std::string digits;
  std::string fraction;
  std::string bare_fraction;
  std::string exponent;
  std::string suffix;
  RE2::FullMatch({site.text.data(), site.text.size()}, NumberPattern(), &digits, &fraction,
                 &bare_fraction, &exponent, &suffix);
  std::erase(digits, '_');
  double value = 0;
  if (!absl::SimpleAtod(digits, &value)) return std::string(site.text);
  double changed = Step(value, site.signable, random);
  const bool integer = fraction.empty() && bare_fraction.empty() && exponent.empty();
  if (integer && std::round(changed) == value)
    changed = value + (absl::Bernoulli(random, 0.5) ? 1 : -1);
  if (!site.signable) changed = std::abs(changed);
  if (!std::isfinite(changed)) return std::string(site.text);
  if (integer) return absl::StrFormat("%.0f%s", std::round(changed) + 0.0, suffix);
  const std::string text = absl::StrFormat("%.6g", changed);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") + suffix;
}

template <typename Item>
const Item& Draw(const std::vector<Item>& items, Random& random) {
  return items[absl::Uniform<size_t>(random, 0, items.size())];
}

// By where each piece starts in the program.
using Replacements = std::map<const char*, std::pair<size_t, std::string>>;

std::string Apply(string_view program, const Replacements& replacements) {
  std::string child;
  const char* done = program.data();
  for (const auto& [start, replacement] : replacements) {
    child.append(done, start).append(replacement.second);
    done = start + replacement.first;
  }
  return child.append(done, program.end());
}

// After each site that it changes, it goes on to another with the chance `more`.
std::string Mutate(string_view program, const std::vector<Site>& sites, double more,
                   Random& random) {
  std::vector<Site> numbers;
  std::vector<Site> operators;
  std::ranges::partition_copy(sites, std::back_inserter(numbers), std::back_inserter(operators),
                              &Site::is_number);
  Replacements replacements;
  do {
    const bool an_operator =
        numbers.empty() || (!operators.empty() && absl::Bernoulli(random, kOperatorShare));
    const Site& site = Draw(an_operator ? operators : numbers, random);
    replacements[site.text.data()] = {
        site.text.size(),
        an_operator ? std::string(Draw(KinOf(site.text), random)) : ChangeNumber(site, random)};
  } while (absl::Bernoulli(random, more));
  return Apply(program, replacements);
}

// From a donor of the same shape, takes what that changed in its `base`; or, with no such base,
// about half of the sites.
std::string Cross(string_view program, const std::vector<Site>& sites,
                  const std::vector<Site>& donor, const std::vector<Site>& base, Random& random) {
  const auto fits = [&](const std::vector<Site>& other) {
    return std::ranges::equal(sites, other, {}, &Site::is_number, &Site::is_number);
  };
  if (!fits(donor)) return std::string(program);
  const bool has_base = fits(base);
  Replacements replacements;
  for (size_t i = 0; i < sites.size(); ++i) {
    if (has_base ? donor[i].text != base[i].text : absl::Bernoulli(random, 0.5))
      replacements[sites[i].text.data()] = {sites[i].text.size(), std::string(donor[i].text)};
  }
  return Apply(program, replacements);
}

}  // namespace

v1::ReportResultRequest GenerateByMutation(const v1::Brief& brief, int64_t seed) {
  v1::ReportResultRequest report;
  const string_view parent = brief.parents().empty() ? string_view() : brief.parents(0).content();
  const Syntax syntax = LanguageOf(brief.suffix()).syntax;
  const std::vector<Site> sites = FindSites(syntax, parent);
  if (sites.empty()) {
    *report.mutable_fault() = MakeFault(
        v1::FAULT_KIND_REJECTED,
        "the parent has no number or operator that may change; name a model with --model");
    return report;
  }

  Random random(seed);
  v1::Proposal& proposal = *report.mutable_proposal();
  std::string start(parent);
  if (brief.parents_size() > 1) {
    start = Cross(parent, sites, FindSites(syntax, brief.parents(1).content()),
                  FindSites(syntax, brief.second_parent_base()), random);
  }
  proposal.set_technique(start == parent ? "mutate" : "cross");
  const bool anew =
      brief.operator_() == v1::OPERATOR_DRAFT || brief.operator_() == v1::OPERATOR_REWRITE;
  const std::vector<Site> start_sites = FindSites(syntax, start);
  proposal.set_content(start);
  for (int tries = 0; tries < kTries && !start_sites.empty() && proposal.content() == start;
       ++tries)
    proposal.set_content(Mutate(start, start_sites, anew ? 0.7 : 0.4, random));
  return report;
}

}  // namespace coppice

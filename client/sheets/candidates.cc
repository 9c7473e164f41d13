#include "client/sheets/candidates.h"

#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/enums.h"
#include "base/json.h"

namespace coppice {
namespace {

using Candidate = v1::Candidate;

// The shortest that reads back the same.
std::string Exact(double number) { return fmt::to_string(number); }

const std::pair<const char*, std::string (*)(const Candidate&)> kColumns[] = {
    {"id", [](const Candidate& each) { return absl::StrCat(each.id()); }},
    {"parent_ids", [](const Candidate& each) { return absl::StrJoin(each.parent_ids(), " "); }},
    {"status", [](const Candidate& each) { return Word(each.status()); }},
    {"score", [](const Candidate& each) { return each.has_score() ? Exact(each.score()) : ""; }},
    {"origin", [](const Candidate& each) { return Word(each.origin()); }},
    {"generator", [](const Candidate& each) { return each.expansion().generator(); }},
    {"technique", [](const Candidate& each) { return each.technique(); }},
    {"approach", [](const Candidate& each) { return each.approach(); }},
    {"idea", [](const Candidate& each) { return each.idea(); }},
    {"failure_kind",
     [](const Candidate& each) { return each.has_failure() ? Word(each.failure().kind()) : ""; }},
    {"failure_message", [](const Candidate& each) { return each.failure().message(); }},
    {"feedback", [](const Candidate& each) { return each.feedback(); }},
    {"input_tokens",
     [](const Candidate& each) { return absl::StrCat(each.usage().input_tokens()); }},
    {"output_tokens",
     [](const Candidate& each) { return absl::StrCat(each.usage().output_tokens()); }},
    {"cost_usd", [](const Candidate& each) { return Exact(each.usage().cost_usd()); }},
    {"create_time",
     [](const Candidate& each) { return ToJson(each.create_time()).get<std::string>(); }},
};

}  // namespace

bool CandidateSheet::Survey(const Candidate& candidate) {
  bool fit = true;
  for (const auto& [name, value] : candidate.metrics()) {
    if (metrics_.size() < kMostMetrics) metrics_.insert(name);
    fit = fit && metrics_.contains(name);
  }
  return fit;
}

Cells CandidateSheet::Header() const {
  Cells header;
  for (const auto& [title, text_of] : kColumns) header.emplace_back(title);
  for (const std::string& name : metrics_) header.push_back("metrics." + name);
  header.emplace_back("content");
  return header;
}

Cells CandidateSheet::RowOf(const Candidate& candidate) const {
  Cells row;
  for (const auto& [title, text_of] : kColumns) row.push_back(text_of(candidate));
  for (const std::string& name : metrics_) {
    const auto found = candidate.metrics().find(name);
    row.push_back(found == candidate.metrics().end() ? "" : Exact(found->second));
  }
  row.push_back(candidate.content());
  return row;
}

}  // namespace coppice

#include "client/cli/offer_flags.h"

#include "absl/strings/str_join.h"
#include "base/enums.h"
#include "base/problem/needs.h"

namespace coppice {

void OfferFlags::Declare(Flags& flags) {
  flags.Choice("--role", role, EnumWords(v1::Role_descriptor()), "Required");
  flags.Number("--slots", slots, 1, 4096, "Tasks that a worker does at once. Default: 1");
  flags.Choices("--allow", allowed, kPermissions, "What problems may have there");
  flags.List("--label", "WORD,...", labels, "Labels that stages can ask for");
  flags.List("--problem", "NAME,...", problems, "Work on these problems only");
}

absl::StatusOr<v1::Offer> OfferFlags::Offer() const {
  const auto number = ParseEnum(v1::Role_descriptor(), role);
  if (!number) return absl::InvalidArgumentError("--role is required: generate, verify or judge");
  if (only_labelled && (labels.empty() || *number == v1::ROLE_GENERATE))
    return absl::InvalidArgumentError(
        "only stages ask for labels, so that needs --label, and the role verify or judge");
  v1::Offer offer;
  offer.set_role(static_cast<v1::Role>(*number));
  offer.set_only_labelled(only_labelled);
  offer.mutable_problems()->Assign(problems.begin(), problems.end());
  offer.mutable_labels()->Assign(labels.begin(), labels.end());
  for (const std::string& word : allowed) offer.add_labels(PermissionLabel(word));
  return offer;
}

std::vector<std::string> OfferFlags::Words() const {
  std::vector<std::string> words = {"--role=" + role, absl::StrCat("--slots=", slots.value_or(1))};
  for (const auto& [flag, values] :
       {std::pair("--allow=", allowed), {"--label=", labels}, {"--problem=", problems}}) {
    if (!values.empty()) words.push_back(flag + absl::StrJoin(values, ","));
  }
  if (only_labelled) words.emplace_back("--only-labelled");
  return words;
}

}  // namespace coppice

#pragma once

#include <functional>

#include "absl/strings/str_cat.h"
#include "client/cli/local_verifier.h"
#include "coppice/v1/doctor.pb.h"

// What `coppice doctor` tries before a search. Each hands over its checks as they end. An error is
// the machinery's, or the problem's.
namespace coppice {

using Reporter = std::function<void(const v1::Check&)>;

template <typename... Parts>
v1::Check MakeCheck(const std::string& name, v1::CheckResult result, const Parts&... parts) {
  v1::Check check;
  check.set_name(name);
  check.set_result(result);
  check.set_message(absl::StrCat(parts...));
  return check;
}

// Asks each of the problem's models for one word.
// What each model is counted at, whether it is retired, and which key an agent would bill.
void CheckPrices(const v1::Problem& problem, const Reporter& report);
absl::Status CheckModels(const v1::Problem& problem, LocalVerifier& verifier,
                         const Reporter& report);
// Verifies the first seed `runs` times, and then candidates that should fail.
absl::Status CheckStages(const ProblemFile& loaded, int runs, LocalVerifier& verifier,
                         const Reporter& report);

struct Labelled {
  v1::LabelledExample label;
  std::string content;
};

absl::StatusOr<std::vector<Labelled>> LoadLabelled(const fs::path& file);
// Has each rubric review each example.
absl::Status CheckAgreement(const v1::Problem& problem, const std::vector<Labelled>& examples,
                            LocalVerifier& verifier, const Reporter& report);

}  // namespace coppice

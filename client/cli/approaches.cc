#include "absl/strings/str_format.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/target.h"

namespace coppice {
namespace {

class ApproachLister : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Switch("--json", json_, "Print the approaches as JSON Lines");
  }

  absl::StatusOr<int> Run() override {
    static constexpr char kColumns[] = "%-10s %10s  %-9s %-15s %s\n";
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    if (!json_)
      Print(absl::StrFormat(kColumns, "STATE", "CANDIDATES", "BEST", "SCORE", "APPROACH"));
    RETURN_IF_ERROR(session.client.ForEachPage(
        About<v1::ListApproachesRequest>(session.problem),
        [&](const v1::ListApproachesResponse& page) {
          for (const v1::Approach& each : page.approaches()) {
            const bool passed = each.has_best_score();
            Print(json_
                      ? ToJsonText(each) + "\n"
                      : absl::StrFormat(
                            kColumns, Word(each.state()), absl::StrCat(each.candidates()),
                            passed ? absl::StrCat("#", each.best_id()) : "-",
                            passed ? FormatScore(each.best_score()) : "-", Printable(each.name())));
          }
          return true;
        }));
    return kSuccess;
  }

 private:
  Target target_;
  bool json_ = false;
};

}  // namespace

CommandEntry ApproachesCommand() {
  return {"approaches", "List the approaches that were tried, each with its best candidate",
          "coppice approaches --db coppice-out/cosmic-string", std::make_unique<ApproachLister>()};
}

}  // namespace coppice

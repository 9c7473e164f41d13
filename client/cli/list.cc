#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/target.h"

namespace coppice {
namespace {

class Lister : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.DeclarePlace(flags);
    flags.Switch("--json", json_, "Print the summaries as JSON Lines");
  }

  absl::StatusOr<int> Run() override {
    static constexpr char kColumns[] = "%-24s %-15s %10s %10s  %s\n";
    ASSIGN_OR_RETURN(const Session session, target_.Connect());
    std::string text =
        json_ ? "" : absl::StrFormat(kColumns, "STATE", "BEST", "GENERATED", "SPENT", "NAME");
    RETURN_IF_ERROR(session.client.ForEachPage(
        v1::ListProblemsRequest(), [&](const v1::ListProblemsResponse& page) {
          for (const v1::Summary& summary : page.summaries()) {
            text += json_ ? ToJsonText(summary) + "\n"
                          : absl::StrFormat(
                                kColumns, StateText(summary),
                                summary.has_best() ? FormatScore(summary.best().score()) : "-",
                                absl::StrCat(summary.counts().generated()),
                                FormatMoney(summary.spent().cost_usd()), Printable(summary.name()));
          }
          return true;
        }));
    Print(text);
    return kSuccess;
  }

 private:
  Target target_;
  bool json_ = false;
};

}  // namespace

CommandEntry ListCommand() {
  return {"list", "List the problems", "coppice list --server 127.0.0.1:7411",
          std::make_unique<Lister>()};
}

}  // namespace coppice

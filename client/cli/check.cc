#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/target.h"
#include "coppice/admin_client.h"

namespace coppice {
namespace {

class Inspector : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text("FILE", "", file_, "The same as --db");
    target_.DeclarePlace(flags);
    flags.Switch("--json", json_, "Print the findings as JSON");
  }

  absl::StatusOr<int> Run() override {
    if (!file_.empty()) target_.UseDatabase(file_);
    ASSIGN_OR_RETURN(const v1::CheckDatabaseResponse found, Inspect());
    std::string text = found.defects().empty()
                           ? absl::StrCat("sound: ", found.problem_count(),
                                          found.problem_count() == 1 ? " problem, " : " problems, ",
                                          found.candidate_count(), " candidates, ",
                                          FormatSize(found.size_bytes()), "\n")
                           : "not sound:\n";
    for (const std::string& defect : found.defects())
      absl::StrAppend(&text, "  ", Printable(defect), "\n");
    Print(json_ ? ToJsonText(found, 2) + "\n" : text);
    return found.defects().empty() ? kSuccess : kNothingPassed;
  }

 private:
  absl::StatusOr<v1::CheckDatabaseResponse> Inspect() const {
    const auto session = target_.Connect();
    if (session.ok()) return AdminClient(session->channel).Send(v1::CheckDatabaseRequest());
    if (ReasonOf(session.status()) != v1::ERROR_REASON_STORAGE_FAILED) return session.status();
    v1::CheckDatabaseResponse unreadable;
    unreadable.add_defects(ToUtf8(session.status().message()));
    return unreadable;
  }

  Target target_;
  std::string file_;
  bool json_ = false;
};

}  // namespace

CommandEntry CheckCommand() {
  return {"check", "Read a whole database, and say whether it is sound",
          "coppice check --db searches-monday.db", std::make_unique<Inspector>()};
}

}  // namespace coppice

#include "base/errors.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/target.h"
#include "coppice/admin_client.h"

namespace coppice {
namespace {

class Remover : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", target_.name, "The problem. It must not be running");
    flags.Switch("--yes", sure_, "Required, since it cannot be undone");
    target_.DeclarePlace(flags);
  }

  absl::StatusOr<int> Run() override {
    if (target_.name.empty()) return absl::InvalidArgumentError("name the problem");
    ASSIGN_OR_RETURN(const Session session,
                     target_.Open(sure_ ? Target::Access::kWrite : Target::Access::kRead));
    if (!sure_) {
      ASSIGN_OR_RETURN(const auto now,
                       session.client.Send(About<v1::GetSummaryRequest>(session.problem)));
      return absl::InvalidArgumentError(
          absl::StrCat("`", session.problem, "` (", CountsText(now.summary()),
                       ") would be gone for good. Add --yes to delete it"));
    }
    ASSIGN_OR_RETURN(
        const auto done,
        AdminClient(session.channel).Send(About<v1::DeleteProblemRequest>(session.problem)));
    Print(absl::StrCat("deleted ", Printable(session.problem), ", which freed ",
                       FormatSize(done.freed_bytes()), "\n"));
    return kSuccess;
  }

 private:
  Target target_;
  bool sure_ = false;
};

}  // namespace

CommandEntry DeleteCommand() {
  return {"delete", "Remove a problem for good, and give its room back to the disk",
          "coppice delete bin-packing --yes", std::make_unique<Remover>()};
}

}  // namespace coppice

#include "base/errors.h"
#include "base/json.h"
#include "client/cli/commands.h"
#include "client/cli/target.h"

namespace coppice {
namespace {

class Exporter : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Switch("--json", json_, "The same as without");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    auto request = About<v1::ListCandidatesRequest>(session.problem);
    request.set_include_content(true);
    request.set_page_size(1000);
    RETURN_IF_ERROR(session.client.ForEachPage(request, [](const v1::ListCandidatesResponse& page) {
      for (const v1::Candidate& candidate : page.candidates()) Print(ToJsonText(candidate) + "\n");
      return true;
    }));
    return kSuccess;
  }

 private:
  Target target_;
  bool json_ = false;
};

}  // namespace

CommandEntry ExportCommand() {
  return {"export", "Print every candidate as JSON Lines, oldest first",
          "coppice export --db coppice-out/bin-packing > candidates.jsonl",
          std::make_unique<Exporter>()};
}

}  // namespace coppice

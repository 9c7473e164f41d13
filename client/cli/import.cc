#include "base/errors.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/target.h"
#include "coppice/admin_client.h"
#include "storage/database.h"

namespace coppice {
namespace {

class Importer : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("FILE", file_, "A backup, any other database, or the output folder of a run");
    flags.Text("NAME", "", source_.name,
               "Which of its problems. It may be left out when there is only one");
    target_.DeclarePlace(flags);
    flags.Switch("--json", json_, "Print the summary as JSON");
  }

  absl::StatusOr<int> Run() override {
    source_.UseDatabase(file_);
    ASSIGN_OR_RETURN(const Session source, source_.Open());
    ASSIGN_OR_RETURN(const Session target, target_.Connect(Target::Access::kCreate));
    ASSIGN_OR_RETURN(const TempFolder folder, TempFolder::Create());
    const fs::path alone = folder.path() / "problem.db";
    ASSIGN_OR_RETURN(const auto database, storage::Database::OpenToRead(source.database));
    RETURN_IF_ERROR(database->CopyTo(alone, source.problem));
    ASSIGN_OR_RETURN(const auto imported, AdminClient(target.channel).Import(alone));
    PrintSummary(imported.summary(), json_);
    return kSuccess;
  }

 private:
  Target source_;
  Target target_;
  std::string file_;
  bool json_ = false;
};

}  // namespace

CommandEntry ImportCommand() {
  return {"import", "Add a problem from another database, with its history and lessons",
          "coppice import coppice-out/bin-packing --server 127.0.0.1:7411",
          std::make_unique<Importer>()};
}

}  // namespace coppice

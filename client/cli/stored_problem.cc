#include "client/cli/stored_problem.h"

#include "base/errors.h"
#include "base/problem/validate.h"

namespace coppice {

absl::StatusOr<ProblemFile> CheckOut(const Session& session) {
  ASSIGN_OR_RETURN(const auto stored,
                   session.client.Send(About<v1::GetProblemRequest>(session.problem)));
  // The database may be a stranger's, and its paths are about to be written to.
  RETURN_IF_ERROR(Validate(stored.problem()));
  ASSIGN_OR_RETURN(TempFolder folder, TempFolder::Create());
  ProblemFile loaded = {.problem = stored.problem(),
                        .file = session.problem,
                        .folder = RealPath(folder.path()),
                        .checkout = std::make_shared<TempFolder>(std::move(folder))};
  for (const v1::File& file : loaded.problem.files()) {
    if (!file.link().empty()) continue;
    const fs::path path = loaded.SourceOf(file.path());
    RETURN_IF_ERROR(MakeFolders(path.parent_path()));
    RETURN_IF_ERROR(session.client.DownloadFile(file, path));
  }
  return loaded;
}

}  // namespace coppice

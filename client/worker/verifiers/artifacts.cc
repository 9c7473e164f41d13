#include "client/worker/verifiers/artifacts.h"

#include <fcntl.h>

#include "base/errors.h"
#include "base/limits.h"
#include "base/problem/bundle.h"
#include "base/text.h"
#include "base/units.h"

namespace coppice {

absl::Status WriteArtifacts(const Artifacts& artifacts, const fs::path& folder) {
  RETURN_IF_ERROR(MakeFolders(folder));
  for (const v1::Artifact& artifact : artifacts) {
    if (!IsArtifactName(artifact.name()))
      return absl::DataLossError("an artifact's name is not plain");
    ASSIGN_OR_RETURN(const Fd file,
                     Open(folder / artifact.name(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW,
                          artifact.executable() ? 0755 : 0644));
    RETURN_IF_ERROR(WriteAll(file, artifact.content()));
  }
  return absl::OkStatus();
}

absl::StatusOr<Artifacts> CollectArtifacts(const fs::path& folder) {
  const auto too_much = [] {
    return absl::OutOfRangeError(absl::StrCat("may hold ", kMaxArtifacts, " files, of ",
                                              FormatSize(kMaxArtifactBytes), " together"));
  };
  std::error_code error;
  Artifacts artifacts;
  if (!fs::is_directory(fs::symlink_status(folder, error))) return artifacts;
  int64_t room = kMaxArtifactBytes;
  for (fs::directory_iterator at(folder, error); at != fs::directory_iterator();
       at.increment(error)) {
    const std::string name = at->path().filename();
    const auto file = OpenPlainFile(at->path());
    if (!file.ok() || !IsUtf8(name) || !IsArtifactName(name))
      return absl::InvalidArgumentError("may hold only plain files with short UTF-8 names, and `" +
                                        OneLine(ToUtf8(name), 100) + "` is none");
    auto content = ReadAll(*file, room);
    if (!content.ok() || artifacts.size() == kMaxArtifacts) return too_much();
    room -= std::ssize(*content);
    v1::Artifact& artifact = *artifacts.Add();
    artifact.set_name(name);
    artifact.set_content(*std::move(content));
    artifact.set_executable((at->status(error).permissions() & fs::perms::owner_exec) !=
                            fs::perms::none);
  }
  return artifacts;
}

}  // namespace coppice

#pragma once

#include "base/files.h"
#include "coppice/v1/verdict.pb.h"

namespace coppice {

using Artifacts = google::protobuf::RepeatedPtrField<v1::Artifact>;

// Makes the folder, and writes them into it.
absl::Status WriteArtifacts(const Artifacts& artifacts, const fs::path& folder);
// From a folder that untrusted code has had. The error says what is wrong with it.
absl::StatusOr<Artifacts> CollectArtifacts(const fs::path& folder);

}  // namespace coppice

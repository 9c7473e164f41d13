#pragma once

#include <string>

#include "coppice/v1/blob.pb.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// Whether `pattern` (a path, with `*`, `**`, `?` and `[...]` as in a shell) names `path` or a
// folder above it.
bool PatternCovers(const std::string& pattern, const std::string& path);

// Whether a file with this path stays inside the folder that it is written to.
bool IsSafePath(const std::string& path);

// The same, and no part of it is `.git`.
bool IsRepositoryPath(const std::string& path);
bool IsArtifactName(const std::string& name);

// As in .gitignore, a pattern with no slash applies at any depth.
bool MatchesAny(const google::protobuf::RepeatedPtrField<std::string>& patterns,
                const std::string& path);
// By the problem's `ignore`.
bool IsIgnored(const v1::Problem& problem, const std::string& path);

const v1::File* FindFile(const v1::Problem& problem, const std::string& path);
bool IsPrivate(const v1::Stage& stage, const std::string& path);
// To any stage.
bool IsPrivate(const v1::Problem& problem, const std::string& path);

// The files that a stage may see. With no stage, those that a generator may see.
v1::Bundle BundleFor(const v1::Problem& problem, const v1::Stage* stage);

}  // namespace coppice

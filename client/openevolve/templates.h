#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "coppice/v1/rubric.pb.h"

namespace coppice::openevolve {

// The texts of a `template_dir`, by file name.
using Templates = std::map<std::string, std::string>;
absl::StatusOr<Templates> ReadTemplates(const fs::path& folder);

// A user template, as a `prompt.layout`. `fixed` has the placeholders that never change.
std::string LayoutOf(const std::string& text, const std::map<std::string, std::string>& fixed);

// One dimension for each number that the template `evaluation` asks for; or, for an empty text,
// OpenEvolve's usual three.
v1::Rubric RubricOf(const std::string& evaluation);

}  // namespace coppice::openevolve
